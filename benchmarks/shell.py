"""Running the command line, and measuring it from outside."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from .measure import check


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(self.output)


def smartcart(folder: str | Path, *arguments: object, **environment: str) -> Finished:
    """A single argument is split at its spaces."""
    words = str(arguments[0]).split() if len(arguments) == 1 else list(map(str, arguments))
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "smartcart.scripts", *words],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    check(status == 0, f"smartcart {' '.join(words)} failed")
    return Finished(time.perf_counter() - started, usage.ru_maxrss / 1024, output)
