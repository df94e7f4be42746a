import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from mmdoc.corpora import heuristic_labels, read_corpus
from mmdoc.errors import MmdocError
from mmdoc.labels import Label
from mmdoc.pair import Block

SPLITS = ("val", "test", "restval", "train")  # picture n is in split n; the JSON file holds the first three


def picture(number):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), (60 * number, 0, 0)).save(buffer, "JPEG")
    return buffer.getvalue()


def captions(number):
    return [{"id": 10 * number + n, "text": f"Picture {number}. View {n} \n"} for n in range(5)]


@pytest.fixture
def captions_file(write):
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(3)]
    annotations = [{"id": c["id"], "image_id": n, "caption": c["text"]} for n in range(3) for c in captions(n)]
    for number in range(3):
        write(f"coco/val2014/{number}.jpg", picture(number))
    write("coco/annotations/captions_train2014.json", {"images": images, "annotations": annotations})
    return write("coco/annotations/captions_val2014.json", {"images": images, "annotations": annotations})


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A tiny data set with the features that the installed `coco_captions` declares."""
    import tensorflow as tf
    import tensorflow_datasets as tfds
    from tensorflow_datasets.object_detection.coco_captions import CocoCaptions

    root = tmp_path_factory.mktemp("tensorflow_datasets")
    folder = root / "coco_captions" / "2014" / "1.1.0"
    folder.mkdir(parents=True)
    # Unlike `info`, `_info` does not look for metadata on the network.
    builder = CocoCaptions.__new__(CocoCaptions)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tfds.core, "DatasetInfo", lambda **given: type("Info", (), given))
        patch.setattr(CocoCaptions, "builder_config", CocoCaptions.BUILDER_CONFIGS[0])
        features = builder._info().features
    for number, split in enumerate(SPLITS):
        example = {
            "image": io.BytesIO(picture(number)),
            "image/filename": f"{number}.jpg",
            "image/id": np.int64(number),
            "objects": [],
            "captions": captions(number),
        }
        with tf.io.TFRecordWriter(str(folder / f"coco_captions-{split}.tfrecord-00000-of-00001")) as writer:
            writer.write(features.serialize_example(example))
    splits = [tfds.core.SplitInfo(name=split, shard_lengths=[1], num_bytes=0) for split in SPLITS]
    tfds.folder_dataset.write_metadata(data_dir=folder, features=features, split_infos=splits, check_data=False)
    return root


def test_one_pair_a_caption(captions_file):
    root = captions_file.parents[1]
    pairs = list(read_corpus(captions_file))
    assert len(pairs) == 15
    assert (pairs[6].id, pairs[6].image, pairs[6].source) == ("caption 11", root / "val2014/1.jpg", "coco")
    assert pairs[6].blocks == (Block("Picture 1. View 1", "caption"),)
    assert list(read_corpus(root)) == pairs  # train2014 has no pictures here


def test_bad_captions_are_rejected(write):
    write("images/a.jpg", b"")
    annotations = [{"id": 1, "image_id": 9, "caption": "x"}, {"id": 2, "image_id": 1, "caption": " "}]
    path = write("mine.json", {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": annotations})
    assert [row.kind for row in read_corpus(path)] == ["missing image", "empty text"]


@pytest.mark.parametrize(
    ("annotation", "message"), [({"bbox": []}, "no captions"), ({"caption": "x"}, "none of the pictures")]
)
def test_unusable_files(write, annotation, message):
    path = write("coco/mine.json", {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [annotation]})
    with pytest.raises(MmdocError, match=message):
        list(read_corpus(path))


def test_tensorflow_datasets_gives_the_same_pairs(captions_file, prepared, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", str(prepared))
    expected = [replace(pair, image=pair.image.read_bytes()) for pair in read_corpus(captions_file)]
    pairs = list(read_corpus("tfds:coco_captions"))
    assert pairs == expected
    assert [pair.fields for pair in pairs] == [pair.fields for pair in expected]
    assert list(read_corpus(prepared)) == expected
    assert {pair.image for pair in read_corpus("tfds:coco_captions/2014:1.1.0:train[:1]")} == {picture(3)}
    with pytest.raises(MmdocError, match="nonsense"):
        list(read_corpus("tfds:coco_captions:nonsense"))


def test_an_unprepared_data_set_is_not_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))
    with pytest.raises(MmdocError, match="is not prepared"):
        list(read_corpus("tfds:coco_captions"))


def test_heuristic_labels(captions_file):
    corpus = list(read_corpus(captions_file))
    sizes = set()
    for seed in range(20):
        labelled = heuristic_labels(corpus, 2, seed)
        assert labelled == heuristic_labels(corpus[::-1], 2, seed)
        assert len({pair.image for pair in labelled}) == 2
        for pair in labelled:
            assert pair.label == Label(6, 1.0, "Photograph", heuristic=True)
            assert all(block.text.startswith(f"Picture {pair.image.stem}.") for block in pair.blocks)
            sizes.add(len(set(pair.blocks)))
    assert sizes == {1, 2, 3, 4}
    assert len(heuristic_labels(corpus, 100, 0)) == 3
    assert heuristic_labels([replace(pair, source="flickr") for pair in corpus], 100, 0) == []


def test_real_captions(shared_data):
    pairs = list(read_corpus(shared_data / "coco"))
    images = Counter(pair.image for pair in pairs)
    assert (len(pairs), len(images)) == (3482, 696)
    assert all(image.is_file() for image in images)
