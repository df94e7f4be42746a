"""From a text to token ids and word vectors (thesis 4.3.1)."""
