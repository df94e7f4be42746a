"""Read the corpora and labels, store the pictures and fix the splits."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("corpus", description=__doc__)
