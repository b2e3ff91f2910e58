"""The scratch checkouts that are kept for reuse."""

import os
import tempfile
import time
from pathlib import Path

import pytest
from support import posix_only

from relay.errors import RelayError
from relay.workspace import scratch_pool
from relay.workspace.checkout import find_checkout

pytestmark = posix_only


@pytest.fixture
def checkout(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return find_checkout(repo.path)


def test_a_scratch_checkout_has_one_user_and_two_are_kept(checkout):
    taken = [scratch_pool.take(checkout) for _ in range(4)]
    assert len(set(taken)) == 4

    for top in taken:
        scratch_pool.give_back(top)

    assert sum(top.parent.exists() for top in taken) == 2
    assert scratch_pool.take(checkout) in taken


def test_a_scratch_checkout_that_was_not_used_for_a_week_goes(checkout):
    old, new = scratch_pool.take(checkout), scratch_pool.take(checkout)
    scratch_pool.give_back(old)
    os.utime(old.parent, (time.time() - 8 * 86400,) * 2)

    scratch_pool.give_back(new)

    assert scratch_pool.idle_folders(checkout) == [new.parent]


def test_checkouts_are_kept_from_other_users(checkout):
    pool = Path(tempfile.gettempdir(), f"relay-checkouts-{os.getuid()}")
    pool.mkdir(mode=0o755)
    scratch_pool.take(checkout)
    assert pool.stat().st_mode & 0o777 == 0o700

    pool.chmod(0o777)
    with pytest.raises(RelayError, match="Other users can write"):
        scratch_pool.take(checkout)


def test_a_kept_checkout_has_no_env_file_and_nothing_that_a_test_left(begun, checkout):
    begun.write({".env": "A=1\n", ".gitignore": ".env\n"})
    suite = "test -s .env && test ! -e left && touch left"
    begun.configure(gate={"suites": [{"command": ["sh", "-c", suite]}], "isolate": True})
    begun.ok("release", "T1")
    begun.ok("claim", "T1")

    for number in range(2):
        begun.write({"src/one.py": f"x = {number}\n"})
        begun.ok("verify", "--gate")

    [kept] = scratch_pool.idle_folders(checkout)
    assert (kept / "shop/left").exists() and not (kept / "shop/.env").exists()
    begun.ok("clean", "--confirm")
    assert not kept.exists()
