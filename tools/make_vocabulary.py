"""Tokenise the texts and count the words of the training split."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("vocabulary", description=__doc__)
