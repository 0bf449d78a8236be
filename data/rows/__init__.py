"""Parsed rows, in shuffled blocks, and subsets of them."""
