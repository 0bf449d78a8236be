"""Timing, tasks and tables."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Task:
    name: str
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series

    @property
    def has_text(self) -> bool:
        return "title" in self.X

    @property
    def numbers(self) -> list[str]:
        return list(self.X.select_dtypes("number"))

    @property
    def categories(self) -> list[str]:
        return [name for name in self.X if name not in (*self.numbers, "title")]


@dataclass(frozen=True)
class Run:
    data: Path | None
    seeds: int

    def tasks(self, has_text: bool | None = None) -> Iterator[Task]:
        """Every tool gets the same DataFrames."""
        assert self.data is not None
        for path in sorted(self.data.rglob("train.csv")):
            parts = []
            for name in "train.csv", "test.csv":
                table = pd.read_csv(path.with_name(name), dtype={"label": "str"})
                table = table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))
                parts += [table.drop(columns="label"), table["label"]]
            task = Task(path.parent.name, *parts)
            if has_text in (None, task.has_text):
                yield task


def timed(work: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[float, Any]:
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work(*arguments)
        times.append(time.perf_counter() - started)
    return min(times), result


def settle() -> None:
    """Let the last library's threads stop spinning."""
    time.sleep(0.3)


def check(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"Wrong answer: {complaint}")


def geometric_mean(ratios: Iterable[float]) -> float:
    return statistics.geometric_mean(ratios)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
