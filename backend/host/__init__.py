"""Compiled loops that run on the host, whichever device trains."""
