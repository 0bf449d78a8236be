"""Which rows are one product, or variants of it."""
