"""Where a long run has got to, kept on disk so that it can be resumed."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ...data.errors import OutputError
from ..model.archive import read_archive, write_archive


class Checkpoint(NamedTuple):
    state: list[NDArray[Any]]
    losses: list[float]


class Checkpoints:
    """A folder with one file for each member that is being, or has been, trained."""

    def __init__(self, folder: Path, resume: bool = False, seconds: float = 30.0) -> None:
        self.folder, self.resume, self.seconds = folder, resume, seconds
        self._started = time.monotonic()

    def begin(self, run: Callable[[], int]) -> None:
        """``run`` gives a checksum of the data and the settings. A short run never needs it."""
        self._run = cache(run)
        saved = list(self.folder.glob("*.checkpoint"))
        if saved and not self.resume:
            raise OutputError(
                f"An unfinished run left checkpoints in {self.folder}. Add --resume to carry on "
                "from them, or delete that folder to start again."
            )
        if any(path != self._path(path.name.partition(".")[0]) for path in saved):
            raise OutputError(
                f"The checkpoints in {self.folder} come from other data or other options. Repeat "
                "the original command with --resume, or delete that folder to start again."
            )

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.{self._run():08x}.checkpoint"

    def is_due(self, last_saved: float, finished: bool) -> bool:
        return time.monotonic() - (self._started if finished else last_saved) >= self.seconds

    def write(self, name: str, checkpoint: Checkpoint) -> None:
        with suppress(OSError):  # writing the file reports it
            self.folder.mkdir()
        write_archive(self._path(name), checkpoint._asdict(), {})

    def read(self, name: str) -> Checkpoint | None:
        is_saved = self.resume and self._path(name).exists()
        return Checkpoint(**read_archive(self._path(name), lambda _: {})) if is_saved else None

    def clear(self) -> None:
        for path in [*self.folder.glob("*.checkpoint"), *self.folder.glob(".*.partial")]:
            path.unlink()
        with suppress(OSError):  # it was never made, or holds someone else's files
            self.folder.rmdir()
