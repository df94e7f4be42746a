import json
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mmdoc.config import preset
from mmdoc.models.towers import picture_tower, text_tower
from mmdoc.models.transformer import Attention, MergeTokens
from mmdoc.pipeline.recipe import SAMPLE
from mmdoc.siglip.embedder import Embedder
from mmdoc.views import square, to_unit_range


def test_the_towers_give_the_reference_implementations_vectors(real_siglip):
    expected = json.loads(Path(__file__).with_name("transformers_outputs.json").read_text())
    tokenizer = Embedder().tokenizer
    ids = tokenizer.padded(*tokenizer(expected["text"]))
    assert list(ids) == expected["ids"]
    np.testing.assert_allclose(text_tower(real_siglip, 64)(np.array([ids]))[0, ::24], expected["text_vector"], atol=1e-4)
    pixels = to_unit_range(np.asarray(square(SAMPLE / expected["image"], preset("siglip"))))
    found = picture_tower(real_siglip, 224)(pixels[None])[0, ::24]
    np.testing.assert_allclose(found, expected["picture_vector"], atol=1e-3)


@settings(max_examples=15)
@given(st.integers(4, 12), st.integers(1, 2), st.booleans(), st.booleans())
def test_merging_loses_no_mass_and_spares_the_last_token(length, count, spare_last, all_alike):
    random = np.random.default_rng(length)
    tokens, keys = random.normal(size=(2, 2, length, 4)).astype("float32")
    sizes = random.integers(1, 4, (2, length, 1)).astype("float32")
    merged, merged_sizes = MergeTokens(count, 2, spare_last)(tokens, sizes, np.ones_like(keys) if all_alike else keys)
    assert merged.shape == (2, length - count, 4)
    np.testing.assert_allclose(np.sum(merged * merged_sizes, axis=1), np.sum(tokens * sizes, axis=1), atol=1e-4)
    assert not spare_last or (merged[:, -1].numpy() == tokens[:, -1]).all()


def test_merging_twins_changes_nothing_for_attention():
    random = np.random.default_rng(0)
    tokens, queries = random.normal(size=(2, 1, 6, 4)).astype("float32")
    tokens[:, 5] = tokens[:, 2]
    sizes = np.ones((1, 6, 1), "float32")
    merged, merged_sizes = MergeTokens(1, 2, False)(tokens, sizes, tokens)
    expected = Attention(2)(queries, tokens, tokens, sizes)
    np.testing.assert_allclose(Attention(2)(queries, merged, merged, merged_sizes), expected, atol=1e-5)
