"""What the benchmarks share: running relay and git as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

RELAY = str(Path(sys.executable).with_name("relay"))

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PATH"] = f"{Path(RELAY).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["RELAY_MODEL"] = "bench"
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@example.com"})


def relay(root: Path, *args: str) -> dict[str, Any]:
    ran = subprocess.run([RELAY, *args, "--json"], cwd=root, capture_output=True, check=False)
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
