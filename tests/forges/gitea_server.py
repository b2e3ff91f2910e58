"""Run a real Gitea on loopback, with SQLite."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from forges.front import Front, Request, send
from forges.site import PEOPLE

PASSWORD = "only-for-tests"
_NOBODY = 65534
_SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {address}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small, so that a few items already take several pages.
MAX_RESPONSE_ITEMS = 5
DEFAULT_PAGING_NUM = 5
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class GiteaServer:
    """A Gitea with an account for each of PEOPLE. It runs inside a `with` block."""

    def __enter__(self):
        with ExitStack() as cleanup:
            # Not under pytest's folders, which only their owner may enter.
            self.folder = Path(tempfile.mkdtemp(prefix="gitea-")).resolve()
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.front = Front(lambda request: send(self._port, request))
            cleanup.callback(self.front.stop)
            self._port = _free_port()
            self._install()
            self._run("migrate")
            self._run(
                *("admin", "user", "create", "--admin", "--username", "operator"),
                *("--password", PASSWORD, "--email", "operator@example.com"),
            )
            self._process = self._start("web")
            cleanup.callback(self._stop)
            self._wait_until_up()
            self.tokens = {name: self.add_user(name) for name in PEOPLE}
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def add_user(self, name):
        """Make an account, and return a token for it."""
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self._post("operator", "admin/users", {**account, "must_change_password": False})
        # The bot gets no more than relay tells people to give it.
        return self.add_token(
            name, ["write:repository", "write:issue"] if name == "bot" else ["all"]
        )

    def add_token(self, name, scopes):
        token = {"name": " ".join(scopes), "scopes": scopes}
        return self._post(name, f"users/{name}/tokens", token)["sha1"]

    def finish_background_work(self):
        """Wait until Gitea has acted on each push and merge, which it does a moment later."""
        self._run("manager", "flush-queues")

    def _post(self, user, path, body):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"authorization": f"Basic {login}", "content-type": "application/json"}
        request = Request("POST", f"/api/v1/{path}", headers, json.dumps(body).encode())
        response = send(self._port, request)
        assert response.status == 201, response.body
        return json.loads(response.body)

    def _install(self):
        # An ordinary user may be unable to reach the folder that the program is in.
        program = Path(shutil.which("gitea")).resolve()
        try:
            os.link(program, self.folder / "gitea")
        except OSError:
            shutil.copy(program, self.folder / "gitea")
        settings = _SETTINGS.format(folder=self.folder, port=self._port, address=self.front.address)
        (self.folder / "app.ini").write_text(settings)
        self._user = {}
        if sys.platform != "win32" and os.geteuid() == 0:  # Gitea refuses to run as root.
            self._user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for path in (self.folder, self.folder / "app.ini"):
                os.chown(path, _NOBODY, _NOBODY)

    def _start(self, *arguments):
        with (self.folder / "output.log").open("ab") as log:
            return subprocess.Popen(
                [self.folder / "gitea", "--config", self.folder / "app.ini", *arguments],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "USER": "git"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._user,
            )

    def _run(self, *arguments):
        assert self._start(*arguments).wait(120) == 0, self.log()

    def _wait_until_up(self):
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionError):
                if send(self._port, Request("GET", "/api/v1/version", {})).status == 200:
                    return
            time.sleep(0.05)
        raise RuntimeError(f"Gitea did not start:\n{self.log()}")

    def _stop(self):
        self._process.kill()
        self._process.wait()

    def log(self):
        return (self.folder / "output.log").read_text()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
