"""Autoencoder training speed at the thesis's sizes, against a straight padded port, side by side.

Both get the same pairs, with pictures decoded and augmented on the clock: the bundled sample's pictures, and
random words at the lengths of real captions and articles. Compiling and the first step are not timed.
"""

import argparse
import os
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
from padded_port import PaddedPort

from mmdoc.config import Settings, preset
from mmdoc.parallel import map_ahead
from mmdoc.pipeline.recipe import SAMPLE
from mmdoc.records.pictures import Pictures, write_pictures
from mmdoc.records.schema import Record
from mmdoc.training.autoencoder import autoencoder_trainer
from mmdoc.training.batches import ThesisBatcher
from mmdoc.training.features import cached_features

VOCABULARY_SIZE = 12_593  # the thesis's words, padding and the unknown word
BATCH_SIZE = 16
THESIS_PICTURES, THESIS_PAIRS = 46_864, 190_202
ROUNDS = 4  # the two sides take turns, so that a busy moment hits both


def make_batches(count: int, article_share: float, pictures: list[str]) -> list[list[Record]]:
    """Captions have about 12 tokens; articles about 15 sentences of 24."""
    random = np.random.default_rng(0)

    def sentence(mean: float, shape: float) -> tuple[int, ...]:
        length = np.clip(round(random.gamma(shape, mean / shape)), 1, 40)
        return tuple(random.integers(1, VOCABULARY_SIZE, length))

    def record(is_article: bool) -> Record:
        sentences = np.clip(round(random.gamma(3, 5)), 1, 50)
        tokens = tuple(sentence(24, 4) for _ in range(sentences)) if is_article else (sentence(12, 12),)
        return Record("", random.choice(pictures), "", "", "train", tokens)

    pairs = count * BATCH_SIZE
    records = [record(kind) for kind in random.permutation(pairs) < round(article_share * pairs)]
    return [records[start : start + BATCH_SIZE] for start in range(0, pairs, BATCH_SIZE)]


def compare(settings: Settings, pictures: Pictures, features: Any, batches: list[list[Record]]) -> list[float]:
    """Pairs a second: ours, and the port's."""
    vectors = np.random.default_rng(0).normal(size=(VOCABULARY_SIZE, settings.model.width))
    batcher = ThesisBatcher(settings, pictures, features)
    trainer, port = autoencoder_trainer(batcher, batches[0], vectors), PaddedPort(settings, VOCABULARY_SIZE)
    port.copy_weights(trainer.model)
    sides = [(trainer, batcher), (port, ThesisBatcher(settings, pictures, None))]

    def seconds(side: Any, batcher: ThesisBatcher, steps: Any) -> float:
        started = time.perf_counter()
        for batch in map_ahead(lambda step: batcher.batch(batches[step], redraw=True, step=step), steps, 2):
            side.step(batch, 0.01)
        return time.perf_counter() - started

    for side in sides:
        seconds(*side, [0])
    rounds = [[seconds(*side, steps) for side in sides] for steps in np.array_split(range(len(batches)), ROUNDS)]
    return list(len(batches) * BATCH_SIZE / np.sum(rounds, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=32, help="timed steps of the main comparison")
    parser.add_argument("--main-only", action="store_true", help="skip the two other comparisons")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Layer .lstm")  # the port reads only the last output, so needs no mask on it

    trainable = preset("thesis")
    frozen = trainable.changed({"image.trainable": False})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = sorted((SAMPLE / "images").iterdir())
        write_pictures(folder, {f"{number:x}": path for number, path in enumerate(files)}, frozen)
        pictures = Pictures(folder)
        started = time.perf_counter()
        features = cached_features(folder / "features.sqlite", pictures, frozen)
        cache_rate = len(pictures) / (time.perf_counter() - started)

        comparisons = [
            ("97% captions, Inception trainable", trainable, None, 0.03, options.steps // 4),
            ("articles alone, Inception frozen", frozen, features, 1.0, options.steps // 8),
            ("97% captions, Inception frozen", frozen, features, 0.03, options.steps),
        ]
        print(f"{'pairs a second':36}{'mmdoc':>8}{'port':>8}{'ratio':>8}")
        for title, settings, cached, share, steps in comparisons[2 * options.main_only :]:
            ours, port = compare(settings, pictures, cached, make_batches(max(steps, ROUNDS), share, list(pictures)))
            print(f"{title:36}{ours:8.1f}{port:8.2f}{ours / port:8.1f}", flush=True)

    cache = THESIS_PICTURES / cache_rate
    pairs = frozen.autoencoder.epochs * THESIS_PAIRS
    print(
        f"The feature cache is made once, at {cache_rate:.1f} pictures a second ({frozen.image.views} views each). "
        f"For the thesis's corpus that is {cache / 3600:.1f} hours;\nwith it counted in, the ratio over "
        f"{frozen.autoencoder.epochs:g} epochs is {pairs / port / (pairs / ours + cache):.1f}."
    )
    print(f"ratio: {ours / port:.1f}")


if __name__ == "__main__":
    main()
