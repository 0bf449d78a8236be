"""Reading and writing tables, a chunk at a time."""
