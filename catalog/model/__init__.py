"""What a trained model is made of."""
