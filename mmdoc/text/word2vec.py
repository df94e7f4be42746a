"""Skip-gram word vectors (Mikolov et al. 2013)."""

from collections.abc import Iterable

import gensim
import numpy as np

from mmdoc.config import Word2VecSettings
from mmdoc.progress import bar


def train_word_vectors(
    texts: Iterable[list[int]], vocabulary_size: int, width: int, settings: Word2VecSettings, seed: int
) -> np.ndarray:
    """One row for each id. Ids that no text holds keep a random vector."""
    corpus = list(texts)
    # With several workers, the same seed would give different vectors each time.
    model = gensim.models.Word2Vec(
        vector_size=width,
        sg=1,
        window=settings.window,
        negative=settings.negatives,
        min_count=1,
        sample=0,
        seed=seed,
        workers=1,
    )
    model.build_vocab(corpus)
    passes = (text for _ in range(settings.epochs) for text in corpus)
    total = settings.epochs * len(corpus)
    model.train(bar(passes, "word2vec", total=total, unit=" texts"), total_examples=total, epochs=1)

    vectors = np.random.default_rng(seed).uniform(-0.08, 0.08, (vocabulary_size, width)).astype("float32")
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors
