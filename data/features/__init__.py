"""Parsed rows as a network's inputs."""
