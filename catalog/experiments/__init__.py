"""The textbook demos, and measurements at several sizes."""
