"""Train the autoencoder or the classifier. Killed at any moment, the same command carries on."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("autoencoder", "classifier", description=__doc__, program="python -m mmdoc.train")
