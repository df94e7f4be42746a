"""Keras functional models. Importing the package registers its layers, so that saved models load.

Shapes are noted with B pairs, M real sentences, N real tokens, V words and E the embedding width.
"""

from mmdoc.models import convolutions, packing, recurrent, words

__all__ = ["convolutions", "packing", "recurrent", "words"]
