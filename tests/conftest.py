import os
import shutil
import sys
from pathlib import Path

import pytest
from applications import offline_packages
from support import CHECKOUT, SAMPLES, TOOLS, Folder, need

_AGENT_MARKERS = ("RELAY_", "CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "COPILOT_", "OPENCODE")
_OUTER_SETTINGS = (
    *("GIT_DIR", "GIT_INDEX_FILE", "GITHUB_", "HANDOFF_", "XDG_DATA", "PYTHONDONTWRITEBYTECODE"),
    *("VIRTUAL_ENV", "UV_NO_SYNC", "UV_PROJECT_ENVIRONMENT", "GH_", "GITEA_"),
)
_GIT_CONFIG = "[user]\nname = Tester\nemail = tester@example.com\n[maintenance]\nauto = false\n"


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test often waits for another program."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (cores or 1) + 1


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    """Real git and real runners, but none of this machine's settings."""
    for name in list(os.environ):
        if name.startswith((*_AGENT_MARKERS, *_OUTER_SETTINGS)):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text(_GIT_CONFIG)
    path = [
        Path(sys.executable).parent,
        os.environ["PATH"],
        CHECKOUT / ".tools/bin",
        TOOLS / ".bin",
    ]
    for name, value in {
        "GIT_CONFIG_GLOBAL": home / "gitconfig",
        "GIT_CONFIG_NOSYSTEM": 1,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,  # Ours would double the time of the projects' pytest.
        "PYTEST_DEBUG_TEMPROOT": home,  # Or theirs would stop to delete the folders of our last run.
        "XDG_DATA_HOME": home / "data",
        # relay looks for transcripts in these. HOME stays, for the caches of other languages.
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "CODEX_HOME": home / ".codex",
        "GEMINI_CLI_HOME": home,
        "PATH": os.pathsep.join(map(str, path)),
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def folder(tmp_path):
    """An empty folder."""
    (tmp_path / "shop").mkdir()
    return Folder(tmp_path.resolve() / "shop")


@pytest.fixture
def repo(folder):
    """A git repository with one commit, and no relay."""
    folder.git("init", "-q", "-b", "main")
    folder.commit({"README.md": "# shop\n"})
    return folder


@pytest.fixture
def project(folder):
    """A relay project with no code."""
    return folder.set_up_once("minimal", lambda one: one.ok("init", "--preset", "minimal"))


@pytest.fixture
def begun(project):
    """A claimed task with some work, in a project that has no tests to wait for."""
    project.ok("task", "add", "One")
    project.ok("claim", "T1")
    project.write({"src/one.py": "x=1\n"})
    return project


@pytest.fixture
def shop(folder):
    """A Python project whose T001 is claimed, with a red acceptance test."""
    from projects import PYTHON

    return PYTHON.start(folder)


@pytest.fixture
def packages(tmp_path, monkeypatch):
    """The folder of packages from which npm, pip and uv install."""
    return offline_packages(tmp_path.resolve() / "packages", monkeypatch)


@pytest.fixture
def legacy(folder):
    """A repository as relay-mcp left it."""
    shutil.copytree(SAMPLES / "relay-mcp-repo", folder.path, dirs_exist_ok=True)
    folder.git("init", "-q", "-b", "main")
    folder.commit()
    return folder


@pytest.fixture(scope="session")
def gitea_server():
    """A real Gitea, which the tests of one process share."""
    from forges.gitea_server import GiteaServer

    with GiteaServer() as server:
        yield server


@pytest.fixture
def gitea(request, monkeypatch):
    """An empty repository on a real Gitea. The environment holds the bot's token."""
    from forges.gitea_site import GiteaSite

    need("gitea")
    with GiteaSite(request.getfixturevalue("gitea_server")) as site:
        yield _with_environment(site, monkeypatch)


@pytest.fixture
def github(monkeypatch):
    """An empty repository on a stand-in for GitHub. The environment holds the bot's token."""
    from forges.github_site import GitHubSite

    need("gh")
    with GitHubSite() as site:
        yield _with_environment(site, monkeypatch)


@pytest.fixture(params=[pytest.param("gitea", marks=pytest.mark.slow), "github"])
def site(request):
    """An empty repository on each forge in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def team(site, project):
    """A project that is pushed to each forge in turn."""
    from teams import Team

    return Team.start(site, project)


@pytest.fixture
def on_gitea(gitea, project):
    """The same on Gitea alone, for what does not depend on the forge."""
    from teams import Team

    return Team.start(gitea, project)


def _with_environment(site, monkeypatch):
    for name, value in site.environment.items():
        monkeypatch.setenv(name, value)
    return site


@pytest.fixture
def anyio_backend():
    return "asyncio"
