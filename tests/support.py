"""Drive relay and git in a real folder."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from relay import cli

CHECKOUT = Path(__file__).parent.parent
SAMPLES = CHECKOUT / "tests" / "samples"
TOOLS = CHECKOUT / "tests" / "tools" / "node_modules"
CRASH = str(CHECKOUT / "tests" / "crash.py")
OLD_GIT = CHECKOUT / ".old-git" / "bin" / "git"
RELAY = str(Path(sys.executable).with_name("relay"))
# In two pieces, so that this file holds no token.
TOKEN = "ghp_" + "k3Jd9sLq0Zx7Vb2Nm5Rt8Wy1Ue4Io6Pa3Sd7"

_NEED_ALL_TOOLS = bool(os.environ.get("RELAY_TESTS_NEED_ALL_TOOLS"))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            (pytest.fail if _NEED_ALL_TOOLS else pytest.skip)(f"{program} is not installed")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def commands_in(text):
    """The commands that relay printed, as a person would copy them."""
    return re.findall(r"`((?:relay|git|cd) [^`]+)`", text)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class _Terminal(io.StringIO):
    def isatty(self):
        return True


@contextmanager
def _inside(path):
    before = Path.cwd()
    os.chdir(path)
    try:
        yield
    finally:
        os.chdir(before)


@dataclass
class Folder:
    path: Path

    def __truediv__(self, name):
        return self.path / name

    def set_up_once(self, name, steps):
        """Take some steps in this empty folder, or copy it from the last test that took them."""
        kept = self.path.parent.parent / f"set-up-{name}"
        if kept.exists():
            shutil.copytree(kept, self.path, symlinks=True, dirs_exist_ok=True)
        else:
            steps(self)
            shutil.copytree(self.path, kept, symlinks=True)
        return self

    def relay(self, *args, typed=None, stdin=b""):
        """Run the real entry point in this process. `typed` is a person's answer at a terminal."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
        source = io.TextIOWrapper(io.BytesIO(stdin)) if typed is None else _Terminal(typed)
        streams = {
            "argv": ["relay", *map(str, args)],
            "stdin": source,
            "stdout": out,
            "stderr": err,
        }
        with (
            _inside(self.path),
            mock.patch.multiple(sys, **streams),
            pytest.raises(SystemExit) as end,
        ):
            cli.run()
        ran = Ran(
            end.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()
        )
        assert "failed unexpectedly" not in ran.text, ran.text
        return ran

    def ok(self, *args, **options):
        ran = self.relay(*args, **options)
        assert ran.code == 0, ran.text
        return ran.out

    def fails(self, *args, code=1):
        ran = self.relay(*args)
        assert ran.code == code, ran.text
        return ran.text

    def json(self, *args):
        return self.relay(*args, "--json").json

    def done(self, *args, task="T001"):
        return self.relay("session", "end", "--done", task, "--summary", f"Finish {task}", *args)

    def finish(self, *args, task="T001"):
        ran = self.done(*args, task=task)
        assert ran.code == 0, ran.text
        return ran.out

    def spawn(self, *args, **options):
        """Start relay as a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen([RELAY, *args], cwd=self.path, **pipes, **options)

    def run(self, *command, check=True, **options):
        ran = subprocess.run(
            command, cwd=self.path, capture_output=True, encoding="utf-8", **options
        )
        assert not check or ran.returncode == 0, ran.stdout + ran.stderr
        return Ran(ran.returncode, ran.stdout, ran.stderr)

    def shell(self, command, check=True):
        return self.run("sh", "-c", command, check=check)

    def git(self, *args):
        return self.run("git", *map(str, args)).out.rstrip("\n")

    def commit(self, files=None, message="Change by hand"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), self.path.parent / name)
        return Folder(self.path.parent / name)

    def write(self, files):
        """Write files; None deletes one, and a script becomes executable."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
                continue
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            if content[:2] == "#!":
                path.chmod(0o755)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def append(self, name, text):
        self.write({name: self.read(name) + text})

    def configure(self, commit=True, **settings):
        manifest = json.loads(self.read(".relay/manifest.json"))
        for key, value in settings.items():
            manifest[key] = {**manifest.get(key, {}), **value} if isinstance(value, dict) else value
        self.write({".relay/manifest.json": json.dumps(manifest, indent=2)})
        if commit:
            self.git("commit", "-q", "-m", "Configure", "--", ".relay/manifest.json")

    def worktree(self, task="T1", *flags):
        """Claim a task in a worktree of its own."""
        return Folder(Path(self.json("claim", task, "--worktree", *flags)["worktree"]))

    def park(self, *flags):
        return self.ok("session", "end", "--park", "--summary", "Later", *flags)

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})

    def add_submodule(self, path, files):
        library = Folder(self.path.parent / "library")
        library.path.mkdir()
        library.git("init", "-q", "-b", "main")
        library.commit(files)
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, path)
        self.commit()

    def expire(self, task="T001"):
        os.utime(self / f".relay/claims/{task}.lock", (1, 1))

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def dirty(self):
        return (
            self.git("status", "--porcelain", "-uall").split("\n")
            if self.git("status", "-s")
            else []
        )

    def committed(self, revision="HEAD"):
        return set(self.git("show", "--name-only", "-z", "--format=", revision).split("\0")[:-1])

    def status(self, task="T001"):
        return self.json("task", "show", task)["task"]["status"]

    def check(self, rule, *args):
        return next(one for one in self.json("verify", *args)["checks"] if one["id"] == rule)

    def contents(self, skip=(".git/", ".relay/run/")):
        """Every file's bytes, apart from git's and relay's runtime state."""
        names = {path.relative_to(self.path).as_posix(): path for path in self.path.rglob("*")}
        return {
            n: p.read_bytes() for n, p in names.items() if p.is_file() and not n.startswith(skip)
        }


def without_root_powers():
    """What to put before a command so that file permissions bind it."""
    if os.geteuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root cannot be kept from writing here")
    return ["setpriv", "--bounding-set=-dac_override"]


def race(commands):
    started = [folder.spawn(*args, "--json") for folder, *args in commands]
    return [json.loads(process.communicate()[0]) for process in started]
