"""Running the command line, and measuring it from outside."""

import json
import os
import subprocess
import sys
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


# A process inherits its parent's peak memory, so a small go-between starts it and measures.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, "-m", "smartcart.scripts", *sys.argv[1:]], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def smartcart(folder: str | Path, line: str, **environment: str) -> Finished:
    command = [sys.executable, "-c", _LAUNCHER, *line.split()]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    check(done.returncode == 0, f"smartcart {line}: {done.stderr}")
    output, _, costs = done.stdout.rstrip().rpartition("\n")
    return Finished(*map(float, costs.split()), output)
