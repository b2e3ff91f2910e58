"""The one place that starts git."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from relay.errors import GitError
from relay.workspace import process
from relay.workspace.files import MEGABYTE

_REMOTE_TIMEOUT = 15
_NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
# These fire post-index-change or reference-transaction, and core.hooksPath may lead into the
# repository. relay uses them only for its own records, also in commands that just read.
_WITHOUT_HOOKS = ("update-index", "read-tree", "write-tree", "rm", "update-ref", "fetch")
# These only read, and start without GitPython: importing it takes longer than they do.
_QUERIES = (
    *("cat-file", "check-ignore", "diff-index", "diff-tree", "for-each-ref", "log", "ls-files"),
    *("ls-tree", "merge-base", "rev-list", "rev-parse", "status"),
)
_environment_lock = threading.Lock()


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
    """

    root: Path
    env: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        timeout: float = 300,
        env: Mapping[str, str] | None = None,
        on_start: Callable[[int], None] | None = None,
    ) -> Reply:
        """Run git and return its reply, even if it fails or times out: the caller checks `code`.

        `on_start` is given git's process id.
        """
        with self._started(args, {**self.env, **(env or {})}) as child:
            try:
                if on_start:
                    on_start(child.pid)
                data, errors = child.communicate(stdin, timeout)
            except BaseException as error:
                # Gently, so that git removes its own lock files.
                process.kill_group(child.pid, gently=True)
                if isinstance(error, subprocess.TimeoutExpired):
                    silence = f"git {args[0]} gave no answer in {timeout:g} seconds"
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
        with self._started(args, self.env) as child:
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

    @contextmanager
    def _started(
        self, args: tuple[str, ...], env: Mapping[str, str]
    ) -> Iterator[subprocess.Popen[bytes]]:
        settings = {
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            # GitPython would force the C locale on the user's hooks too.
            "LC_ALL": os.environ.get("LC_ALL", ""),
            **env,
        }
        if child := self._start_query(args, settings):
            with child:
                yield child
        else:
            # GitPython ends the process when this handle is dropped.
            handle = self._start_with_gitpython(args, settings)
            yield handle.proc

    def _start_query(
        self, args: tuple[str, ...], settings: Mapping[str, str]
    ) -> subprocess.Popen[bytes] | None:
        """None if the command is left to GitPython."""
        # Windows would run a git.exe in the current folder, which GitPython prevents.
        if sys.platform == "win32":
            return None
        if args[0] not in _QUERIES and args[:2] != ("config", "--get"):
            return None
        with _environment_lock:
            inherited = process.environment()
        with suppress(OSError):  # GitPython tells a missing git from a missing folder.
            return subprocess.Popen(
                ["git", *args],
                cwd=self.root,
                env={**inherited, "LANGUAGE": "C", **settings},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **process.OWN_GROUP,
            )
        return None

    def _start_with_gitpython(self, args: tuple[str, ...], settings: Mapping[str, str]) -> Any:
        try:
            from git.cmd import Git as Wrapper
        except ImportError:
            raise GitError("git is not installed.", "Install git and put it on PATH.") from None

        if args[0] in _WITHOUT_HOOKS:
            args = ("-c", f"core.hooksPath={os.devnull}", *args)
        wrapper: Any = Wrapper(self.root)
        with _repository_variables_hidden():
            return wrapper.execute(
                ["git", *args],
                istream=subprocess.PIPE,
                as_process=True,
                env=settings,
                **process.OWN_GROUP,
            )


def _quotable(output: str) -> str:
    """Its end, with any secret hidden."""
    from relay import secrets

    return secrets.redact(output.strip())[-1500:]


def failure(args: Sequence[str], errors: str) -> GitError:
    """The error for a git command that failed, with any secret in its stderr hidden."""
    command = next(word for word in args if not word.startswith("-"))
    return GitError(
        f"git {command} failed: {_quotable(errors)}",
        "Follow git's advice above, then repeat the command.",
    )


@contextmanager
def _repository_variables_hidden() -> Iterator[None]:
    # GitPython can add to the environment that git inherits, but not take from it.
    with _environment_lock:
        names = [name for name in process.REPOSITORY_VARIABLES if name in os.environ]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield
        finally:
            os.environ.update(hidden)


def git_is_installed() -> bool:
    return shutil.which("git") is not None


def nul_separated(items: "list[str] | tuple[str, ...]") -> bytes:
    return "".join(f"{item}\0" for item in items).encode("utf-8", "surrogateescape")
