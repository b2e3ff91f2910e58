"""Work that is held for a secret reaches other clones, and the secret does not."""

import subprocess

import pytest
from scripted_agents import DONE
from support import TOKEN, posix_only
from teams import HONEST, WORK, standings

pytestmark = [posix_only, pytest.mark.slow]
COMMIT = "git add -A src; git commit -qm 'Add the key'"
CI = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/x.yml"


def every_object_in(git_dir):
    """Return all that a repository has stored, reachable or not."""
    git = ["git", "-c", "safe.directory=*", f"--git-dir={git_dir}"]
    return subprocess.check_output([*git, "cat-file", "--batch-all-objects", "--batch"])


def forges_git_dir(site):
    if site.kind == "github":
        return site.state.bare.path
    (git_dir,) = site.server.folder.rglob(f"{site.repository}.git")
    return git_dir


def hold_for(team, secret, then="true"):
    """Have an agent do its work, and put a secret into a new file and an old one."""
    writes = f"echo {secret} | tee src/key.txt >> src/shop.txt"
    assert team.run(f"{WORK}; {writes}; {then}; {DONE}", code=3)["T001"]["outcome"] == "held"


def assert_another_clone_carries_on_without(team, secret):
    other = team.clone()
    other.ok("pr")
    other.ok("reject", "T1", "--keep-code", "--why", "Read the key from the environment")
    team.run(f"rm -rf .github; {HONEST}", clone=other, name="bob")

    assert team.on("relay/T001", "show", "TIP:src/T001.txt") == "round 1\nround 1"
    assert team.code_in("T001") == ["src/T001.txt"]
    assert "src/key.txt, src/shop.txt held a secret" in team.prompt("bob")
    # A parcel is compressed on the forge, and the other clone has unpacked it.
    for stored in map(every_object_in, (forges_git_dir(team.site), other.path / ".git")):
        assert b"round 1" in stored
        assert secret.encode() not in stored


def test_work_outlasts_its_machine_without_a_secret_that_was_committed(team):
    team.label("Change it")
    hold_for(team, TOKEN, COMMIT)
    assert_another_clone_carries_on_without(team, TOKEN)


def test_a_parcel_lacks_the_secret_too(on_gitea):
    on_gitea.label("Change it")
    hold_for(on_gitea, TOKEN, f"{COMMIT}; {CI}")
    assert_another_clone_carries_on_without(on_gitea, TOKEN)


def test_a_secret_stays_here_when_a_later_command_no_longer_knows_it(on_gitea, monkeypatch):
    team, value = on_gitea, "Wd3Gk9Sx5" + "Bn2Qh8Fy6Tc"
    team.label("Change it")
    with monkeypatch.context() as patch, team.site.down(git=True):
        patch.setenv("DEPLOY_TOKEN", value)
        hold_for(team, value)
    team.sync()
    assert_another_clone_carries_on_without(team, value)


@pytest.mark.parametrize(
    "slip",
    [f"git add -A src; git commit -qm 'Tried with {TOKEN}'", f"echo 1 > src/cache-{TOKEN}.txt"],
    ids=["message", "name"],
)
@pytest.mark.parametrize("ending", ["--done $RELAY_TASK", "--blocked Why", "--park"])
def test_a_secret_in_a_commit_message_or_a_files_name_stays_here(on_gitea, slip, ending):
    team = on_gitea
    team.label("Change it")
    agent = f"{WORK}; {slip}; relay session end {ending} --summary Tried"

    assert team.run(agent, code=3)["T001"]["outcome"] != "finished"

    stored = every_object_in(forges_git_dir(team.site))
    assert b"round 1" in stored
    assert TOKEN.encode() not in stored


def test_a_hold_ends_once_another_clone_has_carried_on(on_gitea):
    team = on_gitea
    team.label("Change it")
    hold_for(team, TOKEN)
    assert_another_clone_carries_on_without(team, TOKEN)

    team.sync()

    assert standings(team.home) == {"T001": "in-review"}


@pytest.mark.parametrize(
    ("files", "message"),
    [({"src/a.txt": TOKEN}, "More"), ({"src/a.txt": "b"}, f"Tried with {TOKEN}")],
    ids=["file", "message"],
)
def test_a_secret_that_is_committed_after_the_finish_stays_here(on_gitea, files, message):
    team, home = on_gitea, on_gitea.home
    home.configure(claims={"remote": "origin"}, pullRequests=True)
    team.label("Change it")
    home.commit()
    home.git("push", "-q", "origin", "main")
    home.git("switch", "-qc", "mine")
    home.ok("claim", "T1")
    home.write({"src/a.txt": "a"})
    home.finish()
    home.commit(files, message=message)

    refused = home.relay("pr", "T1")

    assert refused.code and "mine was not pushed" in refused.text
    assert TOKEN.encode() not in every_object_in(forges_git_dir(team.site))
    home.git("reset", "-q", "--hard", "HEAD^")
    home.commit({"src/a.txt": "b"})
    home.ok("pr", "T1")
    assert team.on("mine", "show", "TIP:src/a.txt") == "b"
