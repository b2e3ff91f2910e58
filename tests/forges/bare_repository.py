"""The git repository behind the stand-in for GitHub."""

import os
import subprocess
import tempfile

from forges.front import Response


class Conflict(Exception):
    """Two commits cannot be merged."""


class BareRepository:
    def __init__(self, path):
        self.path = path
        # None of the settings that a test gives its own git.
        self._environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "GitHub"),
            **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "noreply@example.com"),
        }
        path.mkdir()
        self.git("init", "-q", "--bare", "-b", "main")
        self.git("config", "receive.hideRefs", "refs/pull")  # They can be fetched, but not pushed.
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.git("config", "receive.autogc", "false")

    def git(self, *arguments, cwd=None):
        return subprocess.run(
            ["git", *arguments],
            cwd=cwd or self.path,
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout.strip()

    def branches(self):
        """Return the commit of each branch."""
        listing = self.git(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split() for line in listing.splitlines())

    def contains(self, tip, commit):
        return not self.git("rev-list", "-1", f"{tip}..{commit}")

    def changed_files(self, base, head):
        return self.git("diff", "--name-only", "-z", f"{base}...{head}").split("\0")[:-1]

    def merged(self, base, head, method, message):
        """Return the commit that merging `head` would put on `base`. No branch moves."""
        steps = {
            "merge": [("merge", "--no-ff", "-m", message, head)],
            "squash": [("merge", "--squash", head), ("commit", "--allow-empty", "-m", message)],
            "rebase": [("checkout", "--detach", head), ("rebase", "--force-rebase", base)],
        }
        with tempfile.TemporaryDirectory() as worktree:
            self.git("worktree", "add", "--detach", worktree, base)
            try:
                for step in steps[method]:
                    self.git(*step, cwd=worktree)
                return self.git("rev-parse", "HEAD", cwd=worktree)
            except subprocess.CalledProcessError as error:
                raise Conflict(error.stdout) from error
            finally:
                self.git("worktree", "remove", "--force", worktree)

    def serve(self, request, user):
        """Answer a request of git's smart HTTP protocol."""
        path, _, query = request.path.partition(".git")[2].partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REMOTE_USER": user,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"],
            env=self._environment | variables,
            input=request.body,
            capture_output=True,
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), list(headers.items()), body)
