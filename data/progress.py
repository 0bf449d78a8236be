"""How long work tells whoever is watching how far it has got."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def unwatched(task: str, done: float) -> None:
    """Tell no one."""
