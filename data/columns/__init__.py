"""Which columns a table has, and of what kind."""
