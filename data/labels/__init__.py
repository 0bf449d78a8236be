"""The column to predict, and its classes."""
