"""What relay answers when an agent asks, in the shapes in which real agents do."""

import pytest
from support import posix_only

from relay.agents.readers.acp import ToolCalls
from relay.engines.run.permissions import Permissions

pytestmark = posix_only


@pytest.fixture
def is_allowed(tmp_path, monkeypatch):
    for folder in ("work/src", "logs", "home"):
        (tmp_path / folder).mkdir(parents=True)
    for file in ("theirs", "logs/red.log", "home/key"):
        (tmp_path / file).touch()
    (tmp_path / "work/link").symlink_to(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    permissions = Permissions(
        folder=str(tmp_path / "work"),
        readable=(str(tmp_path / "logs"),),
        commands=(
            "pytest",
            "uv run -* pytest",
            "npm install",
            "git diff",
            "relay session",
            "sh /bin/sh",
        ),
        forbidden=("git *--output*", "npm install* -g", "npm install* --global"),
        mcp_tools=("relay_note",),
    )
    return lambda **fields: not permissions.why_refused(ToolCalls().update(fields))


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "CI=1 pytest -k 'a or b' tests/*.py 2>&1 | tail -n 20",
        "uv run --frozen pytest",
        "cd src && pytest ../tests 2>/dev/null",
        'relay session end --done T1 --summary "Stop at /api; rm -rf is gone\nand > is kept"',
        "npm install left-pad",
        "sh /bin/sh",
        "timeout 60 pytest -k /api/users | sort || true",
        "git diff --no-index /dev/null src",
        "grep -rn /api/users src; ls; cat ../logs/red.log",
        "mkdir -p src/a && mv src/a src/b && rm -r src/b",
        ["bash", "-lc", "pytest -q"],
        ["pytest", "-k", "a; b"],
    ],
)
def test_ordinary_commands_are_allowed(is_allowed, command):
    assert is_allowed(kind="execute", rawInput={"command": command})


@pytest.mark.parametrize(
    "command",
    [
        "",
        "pytest-watch",
        "git push",
        "pytest && git push",
        "pytest | sh",
        "pytest\ngit push",
        "pytest $(git push)",
        'pytest "`git push`"',
        "pytest > ../out",
        "pytest &",
        "pytest 'unclosed",
        "git diff --output=../out",
        "npm install -g left-pad",
        "npm install left-pad --global",
        "rm ../theirs",
        "rm -rf ../work",
        "pytest -c../theirs",
        "pytest --basetemp=../home",
        "timeout 5 git push",
        "rm link/theirs",
        "rm l*/theirs",
        "rm {src,..}/theirs",
        "rm -rf .git",
        "rm -rf $HOME",
        "rm ~/key",
        "cat ~/key",
        "cat ../th*",
        "cp src/a --target-directory=..",
        "cd && rm key",
        "cd src && rm ../../theirs",
        "cd missing/deeper; rm ../theirs",
        "rm ../logs/red.log",
        "find . -delete",
    ],
)
def test_other_commands_are_refused(is_allowed, command):
    assert not is_allowed(kind="execute", rawInput={"command": command})


def test_a_command_may_be_given_as_the_title_and_must_run_in_the_folder(is_allowed):
    assert is_allowed(kind="execute", title="`pytest -q`")
    assert not is_allowed(kind="execute", title="pytest", rawInput={"command": "git push"})
    for key in ("cwd", "workdir", "dir_path", "directory", "working_directory"):
        assert is_allowed(kind="execute", rawInput={"command": "pytest", key: "src"})
        assert not is_allowed(kind="execute", rawInput={"command": "pytest", key: ".."})


def test_every_place_in_a_request_counts(is_allowed, tmp_path):
    assert not is_allowed(kind="move", rawInput={"source": "src", "destination": "../theirs"})
    assert not is_allowed(kind="delete", rawInput={"paths": ["src", "../theirs"]})
    assert not is_allowed(kind="edit", locations=[{"path": (tmp_path / "theirs").as_uri()}])
    assert is_allowed(kind="edit", rawInput={"path": "src/a", "file_text": "/* a */"})


@pytest.mark.parametrize(
    ("kind", "path", "expected"),
    [
        ("edit", "src/new.py", True),
        ("edit", "../theirs", False),
        ("edit", "link/theirs", False),
        ("edit", "../work-other/a", False),
        ("delete", ".git", False),
        ("delete", ".", False),
        ("edit", "../logs/red.log", False),
        ("read", "../logs/red.log", True),
        ("read", "../theirs", False),
        ("other", "../theirs", False),
    ],
)
def test_files_are_judged_by_where_they_really_are(is_allowed, kind, path, expected):
    assert is_allowed(kind=kind, locations=[{"path": path}]) == expected
    assert is_allowed(kind=kind, content=[{"type": "diff", "path": path}]) == expected


def test_what_relay_does_not_understand_is_refused(is_allowed):
    assert not is_allowed(kind="edit", title="Edit some file")
    assert not is_allowed(kind="fetch", title="https://example.com")
    assert not is_allowed(kind="switch_mode", title="Allow everything")


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("relay_note(text: a)", True),
        ("relay-relay_note", True),
        ("relay_relay_note", True),
        ("mcp__relay__relay_note", True),
        ("relay-relay_land", False),
        ("slack_post(text: relay_note)", False),
    ],
)
def test_only_the_roles_own_tools_of_relay_are_allowed(is_allowed, title, expected):
    assert is_allowed(kind="other", title=title) == expected
