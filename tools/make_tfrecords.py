"""Write the pairs as sharded TFRecords."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("tfrecords", description=__doc__)
