"""Train the word vectors that the autoencoder starts from."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("word2vec", description=__doc__)
