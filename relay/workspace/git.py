"""The one place that starts git."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from relay.errors import GitError
from relay.workspace import process
from relay.workspace.files import MEGABYTE

TIMEOUT = 300
_REMOTE_TIMEOUT = 15
_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # relay reads some of git's messages. LC_ALL=C would change how the user's hooks work too.
    "LANGUAGE": "C",
}
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
# These fire post-index-change or reference-transaction, and core.hooksPath may lead into the
# repository. relay uses them only for its own records, also in commands that just read.
_WITHOUT_HOOKS = ("update-index", "read-tree", "write-tree", "rm", "update-ref", "fetch")
# In a checkout of relay's own, the user's settings must not have git write fewer files, or overlook
# a changed one.
PLAIN_CHECKOUT = (
    *("-c", "core.sparseCheckout=false"),
    *("-c", "core.splitIndex=false"),
    *("-c", "core.fsmonitor="),
    *("-c", "core.untrackedCache=false"),
    *("-c", "core.ignoreStat=false"),
    *("-c", "core.trustctime=true"),
    *("-c", "core.checkStat=default"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "submodule.recurse=false"),
)


class Reply(NamedTuple):
    """What one finished git command gave back: exit `code`, stdout as `data`, stderr as `errors`.

    The code is -1 if the command timed out.
    """

    code: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        """stdout as a string, less its final newlines."""
        return self.data.decode("utf-8", "surrogateescape").rstrip("\n")

    @property
    def complaint(self) -> str:
        """The end of what git, or a hook, said about a failure."""
        return _quotable(f"{self.text}\n{self.errors}")


@dataclass(frozen=True)
class Git:
    """Runs git commands in one folder, which need not be a repository.

    The methods differ in what they return, and in what a non-zero exit code does:

        attempt   Reply                returned to the caller
        run       Reply                raises GitError
        text      stdout               raises GitError
        fields    stdout split at NUL  raises GitError
        stream    stdout as a file     raises GitError
        ask       stdout               1 gives None; any other raises GitError
        online    Reply                returned to the caller (for the network)
        talk      None                 gives the error message (for the network)
        start     the process          left to the caller; all the others use it
    """

    root: Path
    env: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        timeout: float = TIMEOUT,
        env: Mapping[str, str] | None = None,
        on_start: Callable[[int], None] | None = None,
    ) -> Reply:
        """Run git and return its reply, even if it fails or times out: the caller checks `code`.

        `on_start` is given git's process id.
        """
        with self.start(*args, env=env) as child:
            try:
                if on_start:
                    on_start(child.pid)
                data, errors = child.communicate(stdin, timeout)
            except BaseException as error:
                # Gently, so that git removes its own lock files.
                process.kill_group(child.pid, gently=True)
                if isinstance(error, subprocess.TimeoutExpired):
                    command = args[2] if args[0] == "-c" else args[0]
                    silence = f"git {command} gave no answer in {timeout:g} seconds"
                    return Reply(code=-1, data=b"", errors=silence)
                raise
        return Reply(code=child.returncode, data=data, errors=errors.decode(errors="replace"))

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Reply:
        """Run a command that must succeed, and return its reply. Raise GitError if it fails."""
        reply = self.attempt(*args, stdin=stdin, env=env)
        if reply.code:
            raise failure(args, reply.errors)
        return reply

    @contextmanager
    def stream(self, *args: str) -> Iterator[IO[bytes]]:
        """git's output, for reading piece by piece. If git fails, leaving the block raises."""
        with self.start(*args) as child:
            assert child.stdout is not None
            try:
                yield child.stdout
                while child.stdout.read(MEGABYTE):
                    pass  # git's exit code counts only once it has written everything.
                _, errors = child.communicate()
            except BaseException:
                process.kill_group(child.pid, gently=True)
                raise
        if child.returncode:
            raise failure(args, errors.decode(errors="replace"))

    def online(self, *args: str, patience: int = 1) -> Reply:
        """Like `attempt`, for the network: with a short time limit, and no password prompt.

        `patience` multiplies the default limit. RELAY_REMOTE_TIMEOUT replaces the result.
        """
        setting = os.environ.get("RELAY_REMOTE_TIMEOUT", "")
        timeout = _REMOTE_TIMEOUT * patience
        if setting.isdigit():
            timeout = int(setting)
        return self.attempt(*args, timeout=timeout, env=_NO_PROMPTS)

    def talk(self, *args: str, patience: int = 1) -> str | None:
        """Like `online`, when the output is not needed: None on success, else a one-line error."""
        reply = self.online(*args, patience=patience)
        if reply.code == 0:
            return None
        one_line = " ".join(reply.complaint.split())
        return one_line[-400:]

    def text(self, *args: str, stdin: bytes = b"") -> str:
        """Run a command that must succeed, and return its stdout less the final newlines."""
        return self.run(*args, stdin=stdin).text

    def ask(self, *args: str) -> str | None:
        """Run a query that may find nothing: return its stdout, or None for exit code 1.

        That is how git says "no" or "not found". Any other failure raises GitError.
        """
        reply = self.attempt(*args)
        if reply.code == 1:
            return None
        if reply.code:
            raise failure(args, reply.errors)
        return reply.text

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Run a `-z` command that must succeed, and return its stdout split at each NUL."""
        return self.text(*args, stdin=stdin).split("\0")[:-1]

    def start(
        self, *args: str, env: Mapping[str, str] | None = None, errors: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        """Start git in a process group of its own, with pipes; or with stderr going to `errors`."""
        program = _find_git()
        if program is None:
            raise GitError("git is not installed.", "Install git and put it on PATH.")
        if args[0] in _WITHOUT_HOOKS:
            args = ("-c", f"core.hooksPath={os.devnull}", *args)
        try:
            return subprocess.Popen(
                [program, *args],
                cwd=self.root,
                env={**process.environment(), **_SETTINGS, **self.env, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors or subprocess.PIPE,
                **process.OWN_GROUP,
            )
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise GitError(
                f"git could not be started in {self.root}: {error.strerror}.",
                "Check that the folder exists and is yours, then repeat the command.",
            ) from None


def _find_git() -> str | None:
    """Return git's absolute path, from PATH alone.

    Windows, and `shutil.which` there, would prefer a git.exe that the current folder holds.
    """
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in os.get_exec_path():
        program = Path(folder, name)
        if program.is_absolute() and os.access(program, os.X_OK) and program.is_file():
            return str(program)
    return None


def _quotable(output: str) -> str:
    """Return the end of some output, with any secret hidden."""
    from relay import secrets

    return secrets.redact(output.strip())[-1500:]


def failure(args: Sequence[str], errors: str) -> GitError:
    """The error for a git command that failed, with any secret in its stderr hidden."""
    command = next(word for word in args if not word.startswith("-"))
    return GitError(
        f"git {command} failed: {_quotable(errors)}",
        "Follow git's advice above, then repeat the command.",
    )


def damaged(what: str) -> GitError:
    """The error for something that the repository should have, and that git cannot read."""
    return GitError(
        f"git cannot read {what}.", "Run `git fsck`, and restore what it names from another clone."
    )


def git_is_installed() -> bool:
    return _find_git() is not None


def nul_separated(items: "list[str] | tuple[str, ...]") -> bytes:
    return "".join(f"{item}\0" for item in items).encode("utf-8", "surrogateescape")
