"""The TFRecords: one set of shards for pairs, and one that holds each picture once."""
