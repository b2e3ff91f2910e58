"""A secret in the work is held, and is neither shown nor stored."""

import pytest
from support import TOKEN, posix_only

# Built here, so that this file holds no key.
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEA7" * 4 + "\n"


@pytest.fixture
def queued(project):
    project.commit({"src/theirs.py": "a = 1\n"})
    project.ok("task", "add", "One")
    return project


def stored_objects(folder):
    return folder.run("git", "cat-file", "--batch-all-objects", "--batch", errors="replace").out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("src/db-credentials.json", "{}"),
        (".env.example", f"T={TOKEN}"),
        (".claude/settings.json", f'{{"key": "{TOKEN}"}}'),
        ("src/app.py", f'KEY = "{TOKEN}"  # relay:secret-ok'),
        ("src/app.ps1", f"$key = '{TOKEN}'".encode("utf-16")),
        ("src/deploy.txt", KEY),
    ],
    ids=lambda value: value[:12] if value[:1] in ("s", ".") else "",
)
def test_a_secret_is_held_never_echoed_and_never_stored(queued, name, content):
    queued.configure(gate={"guard": "report"})
    queued.ok("claim")
    queued.write({name: content, "src/mine.py": "fine"})

    ran = queued.done()
    queued.ok("note", "Checkpoint")
    queued.ok("session", "end", "--park", "--summary", "Stopping")

    assert ran.code == 3
    assert f"Secret: {name}" in ran.text
    assert queued.committed("relay/parked/T001") == {"src/mine.py"}
    assert TOKEN not in ran.text + stored_objects(queued)
    assert "MIIE" not in ran.text + stored_objects(queued)


def test_a_secret_that_was_committed_and_removed_is_still_held(queued):
    queued.ok("claim")
    queued.commit({"src/app.py": TOKEN})
    queued.write({"src/app.py": ""})

    assert "src/app.py:1 holds a GitHub token in commit" in queued.done().text


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_secret_in_a_commit_message_is_held_until_that_is_reworded(queued, is_empty):
    queued.ok("claim")
    queued.write({"src/app.py": "a = 1\n"})
    if not is_empty:
        queued.git("add", "src")
    queued.git("commit", "-q", "--allow-empty", "-m", f"Tried with {TOKEN}")

    ran = queued.done()

    assert ran.code == 3 and TOKEN not in ran.text
    assert f"the message of commit {queued.head[:7]} holds a GitHub token" in ran.text
    queued.git("commit", "-q", "--amend", "--allow-empty", "-m", "Tried")
    assert queued.done().code == 0


def test_a_secret_in_the_message_of_a_merge_is_held(queued):
    queued.ok("claim")
    queued.git("switch", "-qc", "side")
    queued.commit({"src/app.py": "a = 1\n"})
    queued.git("switch", "-q", "-")
    queued.git("merge", "--no-ff", "side", "-m", f"Tried with {TOKEN}")

    assert f"the message of commit {queued.head[:7]} holds a GitHub token" in queued.done().text


def test_a_secret_in_a_files_name_is_held_never_echoed_and_never_stored(queued):
    queued.ok("claim")
    queued.write({f"src/cache-{TOKEN}.txt": "1", "src/mine.py": "fine"})

    ran = queued.done()
    review = queued.ok("review") + queued.ok("review", "T1") + queued.ok("review", "--json")
    parked = queued.ok("session", "end", "--park", "--summary", "Stopping")

    assert ran.code == 3 and "has a GitHub token in its name" in ran.text
    assert "src/mine.py" in review and TOKEN not in review + queued.ok("review")
    assert queued.committed("relay/parked/T001") == {"src/mine.py"}
    assert TOKEN not in ran.text + parked + stored_objects(queued)


def test_an_inherited_secret_is_not_this_sessions(queued):
    queued.commit({"src/app.py": f"{TOKEN}  # relay:secret-ok\n"})
    queued.ok("claim")
    queued.append("src/app.py", "more = 1\n")

    queued.finish()
    assert "src/app.py" in queued.committed()


def test_a_secret_in_test_output_is_hidden(shop):
    shop.append("src/fee.py", f"raise ValueError({TOKEN[:9]!r} + {TOKEN[9:]!r})\n")

    ran = shop.done()

    assert "[a GitHub token, hidden]" in ran.text
    kept = b"".join(shop.contents(skip=(".git/",)).values())
    assert TOKEN not in ran.text + kept.decode(errors="replace")


pytestmark = posix_only
