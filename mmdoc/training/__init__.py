"""One training loop for every phase: batches in, a checkpoint out."""
