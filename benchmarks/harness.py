"""What the benchmarks share: running relay and git as a user would."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# RELAY_BIN names another install to measure, such as the last release.
RELAY = str(Path(os.environ.get("RELAY_BIN") or Path(sys.executable).with_name("relay")).absolute())

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PATH"] = f"{Path(RELAY).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["RELAY_MODEL"] = "bench"
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@example.com"})


def relay(root: Path, *args: str, program: str = RELAY) -> dict[str, Any]:
    ran = subprocess.run([program, *args, "--json"], cwd=root, capture_output=True, check=False)
    result: dict[str, Any] = json.loads(ran.stdout)
    return result


def git(root: Path, *args: str) -> str:
    ran = subprocess.run(["git", *args], cwd=root, capture_output=True, check=True, text=True)
    return ran.stdout.strip()


def new_project(root: Path) -> Path:
    root.mkdir()
    assert relay(root, "init", "--preset", "minimal")["ok"]
    return root


def configure(root: Path, **settings: object) -> None:
    """Change the manifest, and commit everything."""
    manifest = root / ".relay/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | settings))
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Configure")


def count_holds(measure: Callable[[Path, int], tuple[int, int]], description: str) -> None:
    """Add up how many commits `measure` scans and holds in the repositories on the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("git_directories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=500, help="how many of each repository")
    arguments = parser.parse_args()
    counts = [measure(path.resolve(), arguments.commits) for path in arguments.git_directories]
    scanned, held = (sum(column) for column in zip(*counts, strict=True))
    print(f"In all, {held} of {scanned} commits held ({held / max(scanned, 1):.2%}).")
