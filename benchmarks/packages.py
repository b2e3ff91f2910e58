"""Time search and pull in stores of 100 and 10,000 generated packages."""

import hashlib
import json
import random
import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from relay import Exchange

WORDS = [f"{a}{b}" for a in ("csv", "pdf", "auth", "cache", "date") for b in "abcdefghijklmnopqrst"]


def fill(store: Path, size: int) -> None:
    chance = random.Random(0)
    (store / "blobs").mkdir(parents=True)
    for number in range(size):
        content = str(number).encode()
        file = {"path": "a", "size": len(content), "hash": hashlib.sha256(content).hexdigest()}
        (store / "blobs" / str(file["hash"])).write_bytes(content)
        (folder := store / "packages" / "lib" / f"p{number}").mkdir(parents=True)
        described = {
            "description": " ".join(chance.sample(WORDS, 8)),
            "tags": chance.sample(WORDS, 2),
        }
        manifest = {"id": f"lib/p{number}", "version": "1.0.0", **described, "files": [file]}
        (folder / "1.0.0.json").write_text(json.dumps(manifest, indent=2))


def milliseconds(action: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(action, number=1, repeat=10)[1:]) * 1000


def measure(scratch: Path, size: int) -> None:
    fill(store := scratch / str(size), size)
    exchange = Exchange(store, scratch / f"work{size}")
    reading = milliseconds(
        lambda: [json.loads(p.read_bytes()) for p in store.glob("packages/*/*/*.json")]
    )
    print(f"{size:,} packages: reading every manifest {reading:.1f} ms")
    for query in ("csva pdfb", "csva", "csv", "nothing"):
        took, total = milliseconds(lambda: exchange.search(query)), exchange.search(query)["total"]  # noqa: B023
        print(f"  search {query!r}, {total} matches: {took:.1f} ms, {reading / took:.1f}× faster")
    print(f"  pull: {milliseconds(lambda: exchange.pull('lib/p7')):.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for packages in (100, 10_000):
            measure(Path(temporary), packages)
