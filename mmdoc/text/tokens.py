"""From a sentence to the tokens that the vocabulary is made of."""

import functools
import unicodedata

from nltk.tokenize import NLTKWordTokenizer

from mmdoc.config import TextSettings
from mmdoc.text.lemmas import load_lemmatizer
from mmdoc.text.spelling import american_spellings

# NLTK's rules know the typewriter's marks only, and a curly apostrophe should split a word as a straight one does.
_TYPEWRITER = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2014": " -- "})
_WORD_TOKENIZER = NLTKWordTokenizer()


def split_words(sentence: str) -> list[str]:
    """Lower-case words, numbers and punctuation."""
    return _WORD_TOKENIZER.tokenize(unicodedata.normalize("NFC", sentence).lower().translate(_TYPEWRITER))


class Normalizer:
    """Respells words and then lemmatises them, in that order: WordNet keeps British lemmas British."""

    def __init__(self, settings: TextSettings) -> None:
        self.respell = settings.respell
        self.spellings = american_spellings(settings.varcon)
        self.lemmatize = functools.cache(load_lemmatizer()) if settings.lemmatize else None

    def __call__(self, words: list[str], source: str = "") -> list[str]:
        if self.respell == "all" or self.respell == source == "bbc":
            words = [self.spellings.get(word, word) for word in words]
        return [self.lemmatize(word) for word in words] if self.lemmatize else words
