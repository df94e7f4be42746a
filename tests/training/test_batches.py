from collections import Counter

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from mmdoc.config import preset
from mmdoc.models.backbones import build_backbone
from mmdoc.training.batches import ThesisBatcher
from mmdoc.training.features import cached_features
from mmdoc.training.sampling import Sampler
from mmdoc.training.schedule import Schedule


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=30), st.integers(1, 7), st.floats(0, 1))
def test_no_pair_comes_again_before_the_rest_of_its_source(sources, batch_size, balance):
    sampler = Sampler(sources, batch_size, seed=3, balance=balance)
    drawn = Counter(row for step in range(25) for row in sampler(step))
    for source in set(sources):
        counts = [drawn[row] for row, own in enumerate(sources) if own == source]
        assert max(counts) - min(counts) <= 1
    assert Sampler(sources, batch_size, seed=3, balance=balance)(17) == sampler(17)


@pytest.mark.parametrize(("balance", "share"), [(0, 0.03), (0.5, 0.15), (1, 0.5)])
def test_balance_lifts_the_small_source(balance, share):
    sampler = Sampler(["article"] * 30 + ["caption"] * 970, 100, seed=0, balance=balance)
    assert np.mean([np.array(sampler(step)) < 30 for step in range(10)]) == pytest.approx(share, abs=0.005)


def test_the_rate_halves_each_epoch_but_lasts_the_budget():
    thesis = preset("thesis")
    autoencoder, classifier = Schedule(thesis.autoencoder, 16_000), Schedule(thesis.classifier, 741)
    assert [autoencoder.learning_rate(step) for step in (0, 999, 1000, 2000)] == [1, 1, 0.5, 0.25]
    assert classifier.learning_rate(classifier.steps - 1) > 0.001


@given(st.integers(1, 200), st.integers(1, 30))
def test_validation_comes_as_often_as_asked_and_at_the_end(steps, count):
    schedule = Schedule(tiny.settings({"classifier.steps": steps, "classifier.validations": count}).classifier, 10)
    moments = [step for step in range(1, steps + 1) if schedule.validates_after(step)]
    assert len(moments) == min(steps, count) and moments[-1] == steps


def test_one_pass_keeps_the_last_partial_batch():
    batches = tiny.batcher(tiny.settings()).one_pass(tiny.records(7), 3, redraw=False)
    assert [batch["mi"].tolist() for batch in batches] == [[0, 1, 2], [3, 4, 5], [6]]


def test_cached_features_belong_to_the_view_that_is_redrawn(tmp_path):
    settings = tiny.settings({"image.views": 3})
    pictures = tiny.batcher(settings).pictures
    cached_features(tmp_path / "features", dict(list(pictures.items())[::3]), settings)  # some are there already
    batcher = ThesisBatcher(settings, pictures, cached_features(tmp_path / "features", pictures, settings))
    plain, varied = (batcher.batch(tiny.records(8), redraw=True, step=step) for step in (None, 5))
    assert (plain["image"] != varied["image"]).any()
    for batch in (plain, varied):
        np.testing.assert_allclose(batch["image_features"], build_backbone(settings.image)(batch["image"]), atol=3e-3)
