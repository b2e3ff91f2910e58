"""For `speed.py`: time whole processes in turn, and print a row of the table."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

RUNS = 9


def seconds(command: Sequence[str], cwd: Path, stdin: bytes = b"") -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=True)
    return time.perf_counter() - start


def in_turn(*measures: Callable[[], float], runs: int = RUNS) -> list[float]:
    """Each one's median, after a first round that warms the caches."""
    rounds = [[measure() for measure in measures] for _ in range(runs + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def report(name: str, ours: float, theirs: float, *, faster: float = 0, within: float = 0) -> None:
    ratio = theirs / ours if faster else ours / theirs
    met = ratio >= faster if faster else ratio <= within
    goal = f"{ratio:.1f}× faster | ≥ {faster}×" if faster else f"{ratio:.2f}× | ≤ {within}×"
    times = f"{ours * 1000:,.0f} | {theirs * 1000:,.0f}"
    print(f"| {name} | {times} | {goal} | {'met' if met else '**missed**'} |", flush=True)
