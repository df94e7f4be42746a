"""Splitting a text into sentences with Punkt."""

import functools
import re
from collections.abc import Iterable
from typing import Any

from mmdoc.pair import Block

# Punkt needs no trained model, and so no download, once it knows the abbreviations. Those that are also
# words or often end a sentence ("no", "etc") are left out: joining two sentences is the worse mistake.
_ABBREVIATIONS = """
    mr mrs ms dr prof sr jr st mt ft rev hon gen col lt sgt capt maj adm gov sen rep pres messrs
    inc ltd co corp bros dept univ assn ave blvd rd vs v cf ca approx est fig figs eq vol vols pp ch ed eds
    al e.g i.e a.m p.m u.s u.k u.n u.s.a u.s.s.r d.c ph.d b.c a.d b.c.e c.e
    jan feb apr jun jul aug sep sept oct nov dec
"""
# A line break ends a sentence, unless the text was wrapped to a width and the next line carries on.
_LINE_BREAK = re.compile(r"(?<=[.!?:])[ \t]*\n|\n(?![ \t]*[a-z])")
_WORD_CHARACTER = re.compile(r"[^\W_]")


def has_words(text: str) -> bool:
    return _WORD_CHARACTER.search(text) is not None


def split_sentences(blocks: Iterable[Block]) -> list[str]:
    """The sentences in order, with white space folded. Those without a letter or digit are dropped."""
    sentences = []
    for text, kind in blocks:
        if kind != "paragraph":
            sentences.append(text)
            continue
        for line in _LINE_BREAK.split("\n".join(text.splitlines())):
            sentences += _punkt().tokenize(line)
    return [" ".join(sentence.split()) for sentence in sentences if has_words(sentence)]


@functools.cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)
