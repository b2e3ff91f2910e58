"""Replay real changes through the gate, and count how many need a person.

Each step takes a project from one release on PyPI to the next, as one session of one agent.
A release holds many commits, so this holds far more often than single tasks would.

    python benchmarks/replay.py [PROJECT…]
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from harness import configure, git, relay

RELEASES = {
    "cachetools": ("5.2.0", "5.2.1", "5.3.0", "5.3.1", "5.3.2", "5.3.3", "5.4.0", "5.5.0", "5.5.1"),
    "itsdangerous": ("2.0.0", "2.0.1", "2.1.0", "2.1.1", "2.1.2", "2.2.0"),
    "sqlparse": ("0.4.4", "0.5.0", "0.5.1", "0.5.2", "0.5.3"),
    "tomlkit": ("0.12.1", "0.12.2", "0.12.3", "0.12.4", "0.12.5", "0.13.0", "0.13.2"),
}
TEST_DEPENDENCIES = ("pytest<9", "freezegun", "pyyaml")


def unpack(name: str, version: str, downloads: Path, into: Path) -> list[Path]:
    """Put a release's source distribution in a folder, and return its top-level entries."""
    folder = downloads / f"{name}-{version}"
    options = ("--quiet", "--no-deps", "--no-binary", name, "--dest", str(folder))
    command = [sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"]
    subprocess.run(command, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    entries = list(next(folder.glob("*/PKG-INFO")).parent.iterdir())
    return [Path(shutil.move(one, into)) for one in entries if not one.name.startswith(".git")]


def replay(name: str, scratch: Path) -> list[str]:
    root, versions = scratch / name, RELEASES[name]
    root.mkdir()
    entries = unpack(name, versions[0], scratch, root)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", versions[0])
    subprocess.run([sys.executable, "-m", "venv", root / ".venv"], check=True)
    install = [str(root / ".venv/bin/pip"), "install", "--quiet", *TEST_DEPENDENCIES]
    subprocess.run(install, check=True, capture_output=True)
    relay(root, "onboard", "--accept-failures")
    configure(root, rules={"R2": "off", "R3": "off"})  # Releases add top-level files.

    statuses = []
    for old, new in pairwise(versions):
        task = relay(root, "task", "add", f"Release {new}")["task"]["id"]
        relay(root, "claim", task)
        for entry in entries:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        entries = unpack(name, new, scratch, root)
        result = relay(root, "session", "end", "--done", task, "--summary", f"Release {new}")
        statuses.append(result["status"])
        print(f"{name} {old} → {new}: {result['status']} {result.get('message', '')[:400]}")
        if not result["ok"]:
            relay(root, "task", "drop", task)
            git(root, "add", "-A")
            git(root, "commit", "-qm", new)
    return statuses


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        names = sys.argv[1:] or RELEASES
        print(json.dumps(Counter(one for name in names for one in replay(name, Path(temporary)))))
