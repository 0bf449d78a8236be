"""What a cell means: numbers, dates, units, words and missing values."""
