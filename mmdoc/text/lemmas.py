"""The WordNet lemmatiser, without a part-of-speech tagger."""

from collections.abc import Callable

import nltk
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mmdoc.errors import MmdocError


def load_lemmatizer() -> Callable[[str], str]:
    """Finds WordNet where NLTK looks for it (`NLTK_DATA` among others), or downloads it once."""
    wordnet = nltk.corpus.wordnet
    try:
        wordnet.ensure_loaded()
    except LookupError:
        if not nltk.download("wordnet", quiet=True):
            raise MmdocError(
                "WordNet is not installed and could not be downloaded; point NLTK_DATA at a folder that "
                "holds corpora/wordnet.zip, or add --set text.lemmatize=false"
            ) from None
    lemmatizer = nltk.stem.WordNetLemmatizer()

    def frequency(reading: tuple[str, str]) -> int:
        return sum(lemma.count() for lemma in wordnet.lemmas(*reading))

    def lemmatize(word: str) -> str:
        """Take the word's most frequent reading. Read as nouns, "was" and "does" become "wa" and "doe"."""
        if word in ENGLISH_STOP_WORDS or not word.isalpha():
            return word
        readings = [(lemmatizer.lemmatize(word, part), part) for part in "nvar" if wordnet.morphy(word, part)]
        # "boss" is a word as it stands, although it could be the plural of the genus "bos".
        readings += [(word, part) for lemma, part in readings if lemma != word and wordnet.lemmas(word, part)]
        if len({lemma for lemma, _ in readings}) < 2:
            return readings[0][0] if readings else word
        return max(readings, key=frequency)[0]

    return lemmatize
