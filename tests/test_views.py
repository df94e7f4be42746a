import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmdoc.views import to_unit_range, view

RAMP = Image.fromarray(np.broadcast_to(np.linspace(90, 160, 40, dtype="uint8")[:, None], (40, 40, 3)).copy())


def test_the_plain_view_is_the_centre():
    assert (view(RAMP, 30) == np.asarray(RAMP)[5:35, 5:35]).all()
    np.testing.assert_allclose(to_unit_range(np.array([0, 255], "uint8")), [-1, 1], atol=1e-6)


@given(st.integers(0, 10**9))
def test_a_seed_gives_one_view_within_the_thesis_limits(seed):
    found = view(RAMP, 40, (seed,)).astype(float)
    assert (found == view(RAMP, 40, (seed,))).all()
    assert np.ptp(found, axis=2).max() <= 1  # grey has no hue or saturation to change
    assert abs(found.mean() - 125) <= 33
    assert 0.48 <= np.ptp(found) / 70 <= 1.52


def test_views_flip_half_the_time_and_shift_colours():
    flipped = [view(RAMP, 30, (seed,))[0, 0, 0] > view(RAMP, 30, (seed,))[0, -1, 0] for seed in range(200)]
    assert 0.4 < np.mean(flipped) < 0.6
    red = Image.new("RGB", (40, 40), (170, 90, 90))
    colours = [Image.fromarray(view(red, 30, (seed,))).convert("HSV").getpixel((0, 0)) for seed in range(200)]
    turns = (np.array(colours)[:, 0] / 255 + 0.5) % 1 - 0.5
    assert 0.02 < abs(turns).max() < 0.06
