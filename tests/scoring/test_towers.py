import json
from pathlib import Path

import numpy as np

from mmdoc.config import preset
from mmdoc.models.towers import picture_tower, text_tower
from mmdoc.pipeline.recipe import SAMPLE
from mmdoc.siglip.embedder import Embedder
from mmdoc.views import square, to_unit_range


def test_the_towers_give_the_reference_implementations_vectors(real_siglip):
    expected = json.loads(Path(__file__).with_name("transformers_outputs.json").read_text())
    tokenizer = Embedder().tokenizer
    ids = tokenizer.padded(*tokenizer(expected["text"]))
    assert list(ids) == expected["ids"]
    np.testing.assert_allclose(
        text_tower(real_siglip, 64)(np.array([ids]))[0, ::24], expected["text_vector"], atol=1e-4
    )
    pixels = to_unit_range(np.asarray(square(SAMPLE / expected["image"], preset("siglip"))))
    found = picture_tower(real_siglip, 224)(pixels[None])[0, ::24]
    np.testing.assert_allclose(found, expected["picture_vector"], atol=1e-3)
