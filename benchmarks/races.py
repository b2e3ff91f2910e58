"""Race many processes for one task, one id or one package version, and count the winners."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import RELAY, configure, git, new_project, relay


def race(folders: Sequence[Path], *args: str, **env: str) -> list[dict[str, Any]]:
    def start(number: int, folder: Path) -> "subprocess.Popen[bytes]":
        own = os.environ | {name: value.format(number) for name, value in env.items()}
        return subprocess.Popen(
            [RELAY, *args, "--json"], cwd=folder, stdout=subprocess.PIPE, env=own
        )

    started = [start(*pair) for pair in enumerate(folders)]
    return [json.loads(process.communicate()[0]) for process in started]


def winners(folders: Sequence[Path], *args: str) -> int:
    results = race(folders, *args)
    assert all(one["ok"] or "is claimed by" in one["message"] for one in results), results
    return sum(one["ok"] for one in results)


def with_tasks(root: Path, count: int) -> Path:
    new_project(root)
    (root / "TASKS.md").write_text("".join(f"- [ ] T{n} Task\n" for n in range(1, count + 1)))
    git(root, "commit", "-qam", "Tasks")
    return root


def one_machine(scratch: Path) -> None:
    root = with_tasks(scratch / "local", 20)
    rounds = Counter(winners([root] * 32, "claim", f"T{n}") for n in range(1, 21))
    print(f"32 processes, 20 rounds: winners per round {dict(rounds)}")
    places = [root, *(scratch / f"tree{n}" for n in range(3))]
    for place in places[1:]:
        git(root, "worktree", "add", "-q", str(place))
    ids = {one["task"]["id"] for one in race(places * 8, "task", "add", "New")}
    kept = [
        t["id"]
        for one in places
        for t in relay(one, "task", "list")["tasks"]
        if t["title"] == "New"
    ]
    print(f"32 additions across 4 worktrees: {len(ids)} ids, {len(kept)} kept")


def many_clones(scratch: Path) -> None:
    root = with_tasks(scratch / "team", 12)
    configure(root, claims={"remote": "origin"})
    git(scratch, "clone", "-q", "--bare", "team", "server.git")
    clones = [scratch / f"clone{n}" for n in range(8)]
    for clone in clones:
        git(scratch, "clone", "-q", "server.git", clone.name)
    rounds = Counter(winners(clones, "claim", f"T{n}") for n in range(1, 11))
    print(f"8 clones, 10 rounds: winners per round {dict(rounds)}")
    relay(clones[0], "claim", "T11", "--ttl", "0.01", "--model", "dead")
    time.sleep(2)
    print(f"7 clones take over a dead holder's lease: {winners(clones[1:], 'claim', 'T11')} won")

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ("--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack")
    program = Path(git(root, "--exec-path"), "git-daemon")
    with subprocess.Popen([program, *options, f"--base-path={scratch}"]) as daemon:
        try:
            time.sleep(1)
            for clone in clones:
                git(clone, "remote", "set-url", "origin", f"git://127.0.0.1:{port}/server.git")
            print(f"8 clones through git daemon: {winners(clones, 'claim', 'T12')} won")
        finally:
            daemon.terminate()


def publishers(scratch: Path) -> None:
    (source := scratch / "package").mkdir()
    (source / "handoff.json").write_text('{"id": "a/b", "version": "1.0.0", "description": "C"}')
    (source / "file").write_text("content")
    git(scratch, "init", "-q", "--bare", "store.git")
    for store in ("store", "store.git"):
        env = {"HANDOFF_STORE": str(scratch / store), "XDG_DATA_HOME": str(scratch / "data{}")}
        statuses = Counter(one["status"] for one in race([source] * 16, "pkg", "publish", **env))
        print(f"16 publishers of one version to {store}: {dict(statuses)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for scenario in (one_machine, many_clones, publishers):
            scenario(Path(temporary))
