"""The GitHub workflows that `init`, `onboard` and `connect actions` write."""

import json
import os

import pytest
import yaml
from projects import NODE, PYTHON
from support import CHECKOUT, TOKEN, Folder, need, posix_only

VERIFY = ".github/workflows/relay.yml"
NIGHT = ".github/workflows/relay-night.yml"
MANIFEST = ".relay/manifest.json"
URL = "https://example.com/team/relay.git"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A function that sets what the installer recorded of relay's origin."""

    def record(**origin):
        Folder(tmp_path / "site/relay_protocol-9.dist-info").write(
            {"METADATA": "Name: relay-protocol\n", "direct_url.json": json.dumps(origin)}
        )
        monkeypatch.syspath_prepend(tmp_path / "site")

    return record


@pytest.fixture
def from_a_url(installed):
    installed(url=URL, vcs_info={"vcs": "git", "commit_id": "abc123"})


@pytest.fixture
def clone(tmp_path, installed):
    """The clone of relay from which it was installed."""
    upstream = Folder(tmp_path / "upstream")
    upstream.write({"relay/__init__.py": ""})
    upstream.git("init", "-q", "-b", "main")
    upstream.commit()
    clone = upstream.clone("my clone")
    clone.git("remote", "set-url", "origin", URL)
    installed(url=clone.path.as_uri(), dir_info={})
    return clone


def steps(folder, path=VERIFY):
    (job,) = yaml.safe_load(folder.read(path))["jobs"].values()
    return {step.get("name") or step["uses"]: step for step in job["steps"]}


def source(folder, path=VERIFY):
    return steps(folder, path)["Install relay"]["env"]["INSTALL_FROM"]


def lint(folder):
    need("actionlint")
    folder.run("actionlint", "-shellcheck=", *(folder / ".github/workflows").glob("relay*.yml"))


@pytest.mark.parametrize(
    "origin",
    [
        URL,
        f"https://{TOKEN}@example.com/team/relay.git",
        "https://git@example.com/team/relay.git",
        "https://me:p@s/s@example.com/team/relay.git",
        "https://example.com/team/relay.git?private_token=abc",
        "git@example.com:team/relay.git",
        "ssh://git@example.com:2222/team/relay.git",
        "short:relay.git",
    ],
)
def test_the_workflow_installs_from_the_clones_origin(repo, clone, origin):
    clone.git("config", "url.https://example.com/team/.insteadOf", "short:")
    clone.git("remote", "set-url", "origin", origin)

    repo.ok("onboard")

    assert source(repo) == f"git+{URL}@{clone.head}"
    assert json.loads(repo.read(MANIFEST))["installFrom"] == source(repo)
    assert VERIFY in repo.committed()


def test_a_commit_that_was_never_pushed_is_not_named(repo, clone):
    pushed = clone.head
    clone.commit({"mine.py": ""})

    repo.ok("onboard")

    assert source(repo) == f"git+{URL}@{pushed}"


def test_a_clone_of_one_tag_names_its_commit(repo, clone, installed):
    clone.git("tag", "v1")
    tagged = clone.clone("tagged", "--branch=v1", "--depth=1")
    tagged.git("remote", "set-url", "origin", URL)
    installed(url=tagged.path.as_uri(), dir_info={"editable": True})

    repo.ok("onboard")

    assert source(repo) == f"git+{URL}@{clone.head}"


@pytest.mark.parametrize("url", ["https://me:pw@example.com", "ssh://git@example.com"])
def test_an_install_from_a_url_keeps_its_revision(repo, installed, url):
    installed(url=f"{url}/team/relay.git", vcs_info={"vcs": "git", "requested_revision": "v1"})

    repo.ok("onboard")

    assert source(repo) == f"git+{URL}@v1"


@pytest.mark.parametrize(
    "spoil",
    [
        "git remote remove origin",
        "git remote set-url origin ../upstream",
        "git remote set-url origin git@an-alias-that-nobody-set:team/relay.git",
        "git checkout -q --orphan other && git commit -qm Other",
        "git rm -q -r relay && git commit -qm Other && git update-ref refs/remotes/origin/main @",
        "rm -rf .git",
    ],
)
@posix_only
def test_with_no_source_there_is_no_workflow_until_one_is_named(repo, clone, spoil):
    clone.shell(spoil)

    assert "Set installFrom" in repo.ok("onboard")
    assert not (repo / ".github").exists()
    assert "Set installFrom" in repo.fails("onboard", "--workflow")
    assert "Set installFrom" in repo.fails("connect", "actions")

    repo.configure(installFrom=f"git+{URL}")
    repo.ok("onboard", "--workflow")

    assert source(repo) == f"git+{URL}"
    assert repo.dirty == []


def test_an_earlier_workflow_gets_its_source_and_is_replaced_only_once_deleted(repo, from_a_url):
    repo.ok("onboard", "--no-workflow")
    repo.ok("onboard")
    assert not (repo / VERIFY).exists()
    repo.configure(installFrom="")
    repo.commit({VERIFY: "# Written by relay. Yours to edit.\nname: old\n"})

    assert "delete it" in repo.ok("onboard", "--workflow")
    assert "name: old" in repo.read(VERIFY)
    assert json.loads(repo.read(MANIFEST))["installFrom"] == f"git+{URL}@abc123"

    repo.write({VERIFY: None})
    repo.ok("onboard", "--workflow")

    assert "merge_group" in repo.read(VERIFY)
    assert repo.dirty == []


def test_a_workflow_that_was_left_uncommitted_is_committed_later(repo, from_a_url):
    repo.commit(PYTHON.files)
    repo.ok("onboard", "--no-commit")

    repo.ok("onboard")

    assert repo.dirty == []


@pytest.mark.parametrize("preset", ["python", "node", "minimal"])
def test_a_presets_workflows_pass_actionlint(folder, from_a_url, preset):
    folder.git("init", "-q", "-b", "trunk")
    folder.ok("init", "--preset", preset)
    folder.ok("connect", "actions")

    lint(folder)
    assert 'branches: ["trunk"]' in folder.read(VERIFY)
    assert ("--gate" in folder.read(VERIFY)) == (preset != "minimal")


def test_relays_own_workflows_pass_actionlint():
    need("actionlint")
    Folder(CHECKOUT).run("actionlint", "-shellcheck=", *CHECKOUT.glob(".github/workflows/*.yml"))


def test_the_workflow_follows_the_remotes_default_branch(repo, from_a_url):
    repo.git("branch", "-m", "develop")
    mine = repo.clone("mine")
    mine.git("switch", "-qc", "adopt")

    mine.ok("onboard")

    assert 'branches: ["develop"]' in mine.read(VERIFY)


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"tests/test_a.py": "def test_a(): pass\n"}, ".venv/bin/pip install pytest"),
        ({**PYTHON.files, "requirements.txt": "pytest\n"}, "pip install -r requirements.txt\n"),
        ({**PYTHON.files, "setup.py": ""}, "pip install --editable . pytest"),
        ({**PYTHON.files, "uv.lock": ""}, "pipx install uv\nuv sync"),
        (NODE.files, "npm ci"),
        ({**NODE.files, "pnpm-lock.yaml": "", ".nvmrc": "22"}, "corepack enable\npnpm install"),
    ],
)
def test_the_project_is_installed_with_its_own_manager(repo, from_a_url, files, line):
    repo.commit(files)

    repo.ok("init", "--force", "--preset", "minimal")
    repo.ok("connect", "actions")

    assert line in steps(repo)["Install the project"]["run"]
    assert line in steps(repo, NIGHT)["Install the project"]["run"]
    assert "Check the rules and run the gate" in steps(repo)
    lint(repo)


def test_tests_that_need_a_service_are_left_to_the_projects_own_ci(repo, from_a_url):
    own_ci = "jobs:\n  test:\n    services:\n      db: {image: postgres}\n"
    repo.commit({**PYTHON.files, ".github/workflows/ci.yml": own_ci})

    assert "checks only the rules" in repo.ok("onboard")
    assert "--gate" not in repo.read(VERIFY)


@pytest.fixture
def night(project):
    project.configure(installFrom=f"git+{URL}")
    project.ok("connect", "actions")
    return project


def test_only_the_steps_that_run_relay_get_the_token(night):
    found = steps(night, NIGHT)

    assert found["actions/checkout@v6"]["with"] == {"fetch-depth": 0, "persist-credentials": False}
    assert [name for name, step in found.items() if "secrets." in str(step)] == [
        "Import the labelled issues",
        "Work the queue",
    ]
    assert list(found["Work the queue"]["env"]) == ["GH_TOKEN", "RELAY_NOTIFY", "ANTHROPIC_API_KEY"]


@posix_only
def test_git_gets_the_token_only_where_it_is_set(night, tmp_path):
    need("gh")
    env = {name: os.environ[name] for name in ("PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")}
    env |= {"HOME": str(tmp_path), "GITHUB_SERVER_URL": "https://github.com"}
    env |= {"GIT_TERMINAL_PROMPT": "0", "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
    night.run("bash", "-ec", steps(night, NIGHT)["Set up git"]["run"], env=env)

    def answer(**token):
        question = "url=https://github.com/team/shop\n\n"
        return night.run("git", "credential", "fill", input=question, env=env | token, check=False)

    assert "password=dummy" in answer(GH_TOKEN="dummy").out
    assert "password" not in answer().out


@posix_only
@pytest.mark.parametrize(("code", "fails"), [(0, False), (3, False), (1, True)])
def test_a_night_fails_unless_it_is_done_or_awaits_a_person(night, code, fails):
    night.configure(run={"agents": ["codex", "mine=./agent 'a b' # c"]})
    night.ok("connect", "actions")
    stand_in = f'relay() {{ printf "%s\\n" "$@"; return {code}; }}\n'

    script = stand_in + steps(night, NIGHT)["Work the queue"]["run"]
    ran = night.run("bash", "-ec", script, check=False)

    assert bool(ran.code) == fails
    assert ran.out.splitlines() == [
        *("run", "--pr", "--no-wait", "--agent", "codex", "--agent", "mine=./agent 'a b' # c")
    ]


def test_each_tool_is_installed_and_gets_its_key(night):
    tools = ["claude", "codex", "gemini", "opencode", "cursor"]
    night.configure(run={"agents": tools, "reviewers": ["copilot"]})

    said = night.ok("connect", "actions")

    found = steps(night, NIGHT)
    assert {f"Install {tool}" for tool in (*tools, "copilot")} <= found.keys()
    for key in ("CODEX_API_KEY", "GEMINI_API_KEY", "CURSOR_API_KEY", "COPILOT_GITHUB_TOKEN"):
        assert key in said and key in found["Work the queue"]["env"]
    lint(night)


def test_the_night_is_written_only_when_named_and_can_be_undone(project):
    project.configure(installFrom=f"git+{URL}")
    project.ok("connect", "claude")
    before = project.contents()

    project.ok("connect")
    assert NIGHT in project.ok("connect", "actions", "--dry-run")
    assert project.contents() == before
    project.ok("connect", "actions")
    assert "Nothing needed to change" in project.ok("connect", "actions")
    project.ok("connect", "actions", "--remove")

    # Claims stay shared, since the remote may still have work.
    after = project.contents()
    assert b'"remote": "origin"' in after.pop(".relay/manifest.json")
    assert after == {name: text for name, text in before.items() if name != ".relay/manifest.json"}


@pytest.mark.parametrize("removal", [("connect", "actions", "--remove"), ("eject",)])
def test_an_edited_night_is_never_lost(night, removal):
    night.edit(NIGHT, "[1, 2, 3]", "[1]")
    edited = night.read(NIGHT)

    assert "has your edits" in night.ok("connect", "actions")
    assert night.read(NIGHT) == edited
    said = night.ok(*removal)

    assert not (night / NIGHT).exists()
    assert "trash" in said or "refs/" in said


def test_a_persons_own_file_of_that_name_stays(night):
    night.commit({NIGHT: "name: mine\n"})

    for command in (("connect", "actions"), ("connect", "--remove"), ("eject",)):
        night.ok(*command)
        assert night.read(NIGHT) == "name: mine\n"


def test_a_night_that_git_ignores_is_named_with_the_way_to_add_it(night):
    night.ok("connect", "actions", "--remove")
    night.git("rm", "-q", "--cached", "--ignore-unmatch", NIGHT)
    night.write({".gitignore": ".*\n"})
    assert f"git add --force {NIGHT}" in night.ok("connect", "actions")
