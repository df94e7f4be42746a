import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from mmdoc.errors import MmdocError
from mmdoc.labels import SC, Label
from mmdoc.records.schema import Record, decode_record, encode_record
from mmdoc.records.shards import Shards, write_shards

texts = st.lists(st.text(), max_size=3).map(tuple)
labels = st.builds(Label, st.integers(0, 7), st.sampled_from(SC.values), st.text(), texts, st.booleans())
tokens = st.lists(st.lists(st.integers(1, 10**6), min_size=1).map(tuple), max_size=3).map(tuple)


@given(st.builds(Record, tokens=tokens, sentences=texts, label=st.none() | labels))
def test_a_record_comes_back_as_written(record):
    assert decode_record(encode_record(record)) == record


@pytest.fixture
def written(tmp_path):
    records = [bytes([number]) * number for number in range(7)]
    write_shards(tmp_path, {"train": records[:5], "test": [], "labelled": records[5:]}, per_shard=2)
    return records


def test_shards_are_plain_tfrecords_that_read_in_any_order(tmp_path, written):
    assert list(reversed(Shards(tmp_path))) == written[::-1]
    files = sorted(map(str, tmp_path.glob("train-*.tfrecord")))
    assert len(files) == 3
    assert list(tf.data.TFRecordDataset(files).as_numpy_iterator()) == written[:5]


def test_a_damaged_shard_is_named(tmp_path, written):
    path = tmp_path / "train-00001.tfrecord"
    path.write_bytes(path.read_bytes().replace(b"\x03\x03\x03", b"\x03\x04\x03"))
    with pytest.raises(MmdocError, match=r"train-00001\.tfrecord is missing or damaged"):
        Shards(tmp_path)
