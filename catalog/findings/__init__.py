"""What a run found, as numbers, sentences and tables."""
