"""A moved file is shown as one file, while the gate and the records keep both of its paths."""

import pytest
from real_projects import begin, stopped
from support import posix_only

from relay.engines.rescue.edited_files import edited_files

pytestmark = posix_only

SOURCES = {
    "py": "".join(f"RATE_{number} = {number}\n" for number in range(20)),
    "ts": "".join(f"export const rate{number}: number = {number};\n" for number in range(20)),
}


def moved(repo, suffix="py", *, files=None, command="true", **settings):
    """Claim a task, move a file without telling git, and change one line of it."""
    old, new = f"src/rates.{suffix}", f"src/shop/tarifs é.{suffix}"
    repo.commit({old: SOURCES[suffix], **(files or {})})
    repo.ok("onboard", "--test-command", command)
    if settings:
        repo.configure(**settings)
    begin(repo, {})
    repo.write({old: None, new: SOURCES[suffix].replace("= 7", "= 70")})
    return old, new


@pytest.mark.parametrize("suffix", SOURCES)
def test_a_move_is_one_file_from_the_briefing_to_its_rejection(repo, suffix):
    old, new = moved(repo, suffix)
    arrow = f"{old} → {new}"
    assert f"uncommitted: {arrow}" in repo.ok("session", "start")
    assert not repo.git("diff", "--cached")

    repo.finish()

    assert f"- Files: {old}, {new}\n- Moved: {arrow}\n" in repo.read("LOG.md")
    assert f"1 file, +1 -1: {arrow}" in repo.ok("review")
    shown = repo.ok("review", "T1")
    assert f"rename from {old}" in shown and "= 70" in shown and "= 15" not in shown
    (item,) = repo.json("review")["items"]
    assert (item["files"], item["moves"]) == ([old, new], {old: new})
    assert f"Taken back: {arrow}" in repo.ok("reject", "T1", "--why", "No", typed="y\n")
    assert repo.read(old) == SOURCES[suffix] and not (repo / new).exists()


def test_a_protected_file_that_is_moved_is_held_and_shown_as_a_rename(repo):
    old, new = moved(repo, protectedPaths=["src/rates.py"])

    said = stopped(repo, 3)

    assert f"rename to {new}" in said and "= 15" not in said
    assert f"It changes {old} → {new}." in repo.relay("approve", "T1", typed="n\n").text


def test_parked_work_shows_its_moves(repo):
    old, new = moved(repo)
    (edited,) = edited_files(repo.path, [new])
    assert (edited.moved_from, edited.moved_to) == (old, new)

    repo.park()

    assert f"- Moved: {old} → {new}\n" in repo.read("LOG.md")
    assert f"1 file, +1 -1: {old} → {new}" in repo.ok("review", "T1")


def test_a_rename_shows_an_edit_that_is_called_binary_and_no_secret(repo):
    files = {".gitattributes": "*.py -diff\n", "src/id_rsa": "unknown-kind\n"}
    _, new = moved(repo, files=files)
    repo.write({"src/id_rsa": None, "src/id_ed25519": files["src/id_rsa"] + "more\n"})
    assert "named like a file of secrets" in stopped(repo, 3)
    repo.ok("approve", "T1", typed="y\n")

    shown = repo.ok("review", "T1")

    assert f"rename to {new}" in shown and "+RATE_7 = 70" in shown and "= 15" not in shown
    assert "src/id_rsa → src/id_ed25519" in shown and "unknown-kind" not in shown
