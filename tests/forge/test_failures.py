"""Both clients ride out brief trouble, and explain the rest."""

import re
import time
from types import SimpleNamespace

import pytest
from forges.front import Front, json_response

from relay.forge import ForgeFailed, forge_at
from relay.state.credentials import credentials_withheld


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each pause that the client asks for. None of them is really taken."""
    asked = []
    monkeypatch.setattr("relay.forge.api.time", SimpleNamespace(time=time.time, sleep=asked.append))
    return asked


def failure_of(forge):
    with pytest.raises(ForgeFailed) as raised:
        forge.issues("agent")
    return raised.value


def test_a_read_is_tried_three_times(site, forge):
    site.fail_next(2)
    assert forge.issues("agent") == []
    site.fail_next(3)
    assert "is down or cannot be reached (HTTP 502: Server Error)" in failure_of(forge).message


def test_git_can_work_while_the_api_is_down(site, forge, push, repo):
    with site.down():
        assert "HTTP 503" in failure_of(forge).message
        assert push("cart") in repo.git("ls-remote", site.url)
    with site.down(git=True):
        assert "503" in repo.run("git", "ls-remote", site.url, check=False).err
    assert forge.issues("agent") == []


def test_a_server_that_has_stopped_is_named_without_the_remote_s_password(site):
    stopped = Front(None)
    stopped.stop()
    url = stopped.address.replace("://", "://someone:hunter2@") + "/maintainer/shop.git"
    failure = failure_of(forge_at(url, site.kind))
    assert failure.message.startswith(f"{stopped.address} is down")
    assert "hunter2" not in failure.message + failure.fix


def test_a_server_that_never_answers_is_given_up_on(site, forge, monkeypatch):
    monkeypatch.setattr("relay.forge.api.SECONDS_FOR_A_REQUEST", 0.2)
    monkeypatch.setattr(site.front, "forge", lambda _: time.sleep(5) or json_response(200, []))
    assert "timed out" in failure_of(forge).message


@pytest.mark.parametrize("secondary", [False, True])
def test_a_short_rate_limit_is_waited_out(site, forge, waits, secondary):
    site.rate_limit(30, secondary)
    assert forge.issues("agent") == []
    assert waits == [pytest.approx(30, abs=10)]


def test_a_long_rate_limit_says_when_it_ends(site, forge, waits):
    site.rate_limit(1800)
    assert re.search(r"rate limit .* until \d\d:\d\d:\d\d UTC", failure_of(forge).message)
    assert waits == []


def test_a_rate_limit_that_names_no_time_gets_one_minute(site, forge, waits):
    site.fail_next(2, status=429, message="Slow down")
    assert "rate limit" in failure_of(forge).message
    assert waits == [60]


def test_a_missing_token_is_named(site, forge, monkeypatch):
    monkeypatch.delenv(site.token_variable)
    failure = failure_of(forge)
    assert {"github": "gh is not logged in", "gitea": "no token"}[site.kind] in failure.message
    assert site.token_variable in failure.fix
    assert site.api_calls == []


def test_a_wrong_token_is_named_and_not_shown(site, forge, monkeypatch):
    monkeypatch.setenv(site.token_variable, "not-the-token")
    failure = failure_of(forge)
    assert "does not accept the login" in failure.message
    assert "not-the-token" not in failure.message + failure.fix


def test_a_withheld_token_reaches_the_forge_but_not_git(site, forge, repo):
    with credentials_withheld():
        assert forge.issues("agent") == []
        assert repo.run("git", "push", site.url, "main", check=False).code != 0
    assert repo.run("git", "push", site.git_url_for("stranger"), "main", check=False).code != 0
    assert repo.run("git", "push", site.git_url_for("maintainer"), "main").code == 0


def test_a_repository_that_is_not_there_is_named(site):
    failure = failure_of(forge_at(site.url.replace("shop", "shpo"), site.kind))
    assert "did not find maintainer/shpo" in failure.message
    assert "git remote -v" in failure.fix
