"""From a dataset to a trained and scored model."""
