"""The stages from corpora to tables. Each runs when its inputs or settings have changed, and only then."""

STAGES = ("corpus", "vocabulary", "word2vec", "tfrecords", "autoencoder", "classifier", "tables")
