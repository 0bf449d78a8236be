"""Whether a neural network beats the linear models."""
