"""Which predictions go to a person."""
