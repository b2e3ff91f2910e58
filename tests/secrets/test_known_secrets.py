"""Secrets that are known by their values, and private keys in diffs."""

import base64
import json
import random

import pytest
from scripted_agents import HONEST, WORK, Night
from support import posix_only

import relay
from relay.secrets import KnownSecrets
from relay.secrets.streams import StreamRedactor

# In two pieces, so that this file holds no secret.
VALUE = "Zq8Lm3Vx7Rt2" + "Kp9Wn4Yb6Hc1"


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("DEPLOY_TOKEN", VALUE, True),
        ("DATABASE_URL", f"postgres://shop:{VALUE}@db/shop", True),
        ("SECRET_KEY", "x7k2m%(q!8z@w#4r^9v&b*1n=p+3lq0w9e8r7t6y", True),
        ("AWS_SECRET_ACCESS_KEY", f"/{VALUE}/{VALUE[::-1]}", True),
        ("CONNECTION_STRING", f"Server=db;User Id=sa;Password={VALUE};", True),
        ("RPC_URL", f"https://node.invalid/v1?apikey={VALUE}", True),
        ("DB_PASSWORD", "marble-otter-lantern-quay", True),
        ("DB_PASSWORD_PROD", "Summer-" + "Rain-2024!", True),
        ("ENCRYPTION_KEY", "fqwTzkr8" + "2mvbXhdp", True),
        ("MYSQL_DSN", f"shop:{VALUE}@tcp(db:3306)/shop", True),
        ("AUTH_HEADER", f"Bearer {VALUE}", True),
        ("GITHUB_PAT", VALUE, True),
        ("PWD", "/home/me/shop (2)/x7k2m9q4", False),
        ("APNS_KEY", "AuthKey_A1B2C3D4E5.p8", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "service-account.json", False),
        ("JWT_PRIVATE_KEY", "keys/jwt-private.pem", False),
        ("AUTH_USER_MODEL", "accounts.CustomUser", False),
        ("PASSWORD_HASHER", "Argon2PasswordHasher", False),
        ("AUTH_SCOPES", "openid profile email offline_access", False),
        ("STORAGE_KEY", "shop-user-preferences", False),
        ("BUILD_ID", VALUE, False),
        ("API_KEY", "x7Q2", False),
        ("TOKEN_FILE", "/run/user/1000/token-8Lm3Vx7", False),
        ("SECRET_KEY", "change-me-in-production", False),
    ],
)
def test_which_values_are_known(name, value, is_secret):
    known = KnownSecrets([(name, value)], is_public=lambda secret: False)
    assert bool(known.spans(f"It was {value}.")) == is_secret


def test_each_key_of_a_list_is_known():
    known = KnownSecrets([("API_KEYS", f"{VALUE},{VALUE[::-1]}")], is_public=lambda secret: False)
    assert VALUE not in known.hide(f"It was {VALUE}.")


@pytest.mark.parametrize(
    "env_file",
    [
        {},
        {".env": f"PAYMENT_API_KEY={VALUE}\n"},
        {".env": f"# It's the old one\n#PAYMENT_API_KEY={VALUE}\n"},
        {"src/.env.local": f'\ufeffexport PAYMENT_API_KEY="{VALUE}" # live\r\n'},
        {".envs/.production/.payments": f"PAYMENT_API_KEY={VALUE}\n"},
    ],
)
def test_a_known_value_is_held_and_not_shown(begun, monkeypatch, tmp_path, env_file):
    if env_file:
        begun.write({".gitignore": ".env*\n", **env_file})
    else:
        monkeypatch.setenv("PAYMENT_API_KEY", VALUE)
    begun.write({"src/debug.txt": f"sent {VALUE}\n"})

    held = begun.done()

    assert held.code == 3 and "PAYMENT_API_KEY" in held.text
    begun.ok("board", "--output", tmp_path / "board.html")
    shown = held.text + begun.ok("review", "T1") + (tmp_path / "board.html").read_text()
    assert "debug.txt" in shown and VALUE not in shown


def test_a_value_that_the_base_tracks_is_no_secret(project):
    setting = f"PAYMENT_API_KEY={VALUE}\n"
    project.commit({".gitignore": ".env\n", ".env": setting, ".env.example": setting})
    project.ok("task", "add", "One")
    project.ok("claim", "T1")
    project.write({"src/notes.txt": f"The sandbox takes {VALUE}\n"})
    project.finish()


def test_a_known_value_is_not_written_into_a_handoff(begun, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    said = begun.fails("session", "end", "--park", "--summary", f"Log in with {VALUE}")
    assert "DEPLOY_TOKEN" in said and VALUE not in said + begun.read("LOG.md")


@posix_only
@pytest.mark.slow
def test_a_known_value_in_a_tests_output_does_not_reach_the_next_prompt(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    night = Night.start(
        project, suite="! grep -rqs broken src || (echo refused $DEPLOY_TOKEN; false)"
    )
    first = f"{WORK}; echo broken > src/bad.txt; {HONEST}"

    night.run(night.agent("a", first, f"rm src/bad.txt; {HONEST}"))

    assert "refused" in night.prompt("a", 2) and VALUE not in night.prompt("a", 2)


@pytest.mark.parametrize("change", ["removed", "beside"])
def test_a_private_key_is_hidden_on_removed_and_context_lines(project, tmp_path, change):
    body = base64.encodebytes(random.Random(1).randbytes(900)).decode().split()
    key = "\n".join(
        ["-----BEGIN RSA " + "PRIVATE KEY-----", *body, "-----END RSA PRIVATE KEY-----"]
    )
    source = f"KEY = '''\n{key}\n'''\n"
    project.commit({"src/key.py": source})
    project.ok("task", "add", "One", "--acceptance", "person:It is gone")
    project.ok("claim", "T1")
    project.write({"src/key.py": "KEY = None\n" if change == "removed" else f"{source}NEW = 1\n"})
    assert project.done().code == 3

    project.ok("board", "--output", tmp_path / "board.html")

    shown = project.ok("review", "T1") + (tmp_path / "board.html").read_text()
    assert "hidden" in shown and not [line for line in body if line in shown]


@pytest.mark.parametrize(
    "command",
    [
        ("task", "add", "Document the keys", "--notes"),
        ("task", "edit", "T1", "--append-notes"),
        ("task", "drop", "T1", "--why"),
        ("task", "split", "T1", "One part"),
        ("decide", "Keep the key", "--why"),
    ],
)
def test_a_known_value_is_not_written_into_a_task_or_a_decision(project, monkeypatch, command):
    project.ok("task", "add", "One")
    project.commit()
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)

    said = project.fails(*command, f"It is {VALUE}")

    assert "DEPLOY_TOKEN" in said and VALUE not in said and project.dirty == []


def test_an_item_with_a_known_value_is_not_imported(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    project.write({"docs/todo.md": f"- [ ] Revoke {VALUE}\n- [ ] Cap the fee\n"})

    said = project.relay("task", "import", "docs/todo.md").text

    assert "DEPLOY_TOKEN" in said and VALUE not in said + project.read("TASKS.md")
    assert "Cap the fee" in project.read("TASKS.md")


def test_a_known_value_is_refused_as_a_plain_string_of_criteria(project, monkeypatch):
    project.ok("task", "add", "One")
    project.commit()
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)

    with pytest.raises(relay.RelayError, match="DEPLOY_TOKEN"):
        relay.add_task(project / ".", "Two", spec=f"It takes {VALUE}")
    with pytest.raises(relay.RelayError, match="DEPLOY_TOKEN"):
        relay.edit_task(project / ".", "T1", spec=f"It takes {VALUE}")
    assert project.dirty == []


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_a_known_value_is_hidden_where_json_escapes_it(ensure_ascii):
    password = f'{VALUE[:12]}"ü\\{VALUE[12:]}'
    known = KnownSecrets([("DB_PASSWORD", password)], is_public=lambda secret: False)

    shown = known.hide(json.dumps({"output": password}, ensure_ascii=ensure_ascii))

    assert json.loads(shown) == {"output": "[the value of DB_PASSWORD, hidden]"}


def redacted_in_pieces(text, size):
    redactor = StreamRedactor(KnownSecrets([("API_KEY", VALUE)], is_public=lambda secret: False))
    pieces = [redactor.feed(text[start : start + size]) for start in range(0, len(text), size)]
    return "".join(pieces) + redactor.finish()


@pytest.mark.parametrize("size", [1, 7, 100, 10_000])
def test_output_loses_its_secrets_wherever_it_is_cut(size):
    body = base64.encodebytes(random.Random(1).randbytes(900)).decode()
    key = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}-----END RSA PRIVATE KEY-----"
    token = "gh" + f"p_{VALUE[::-1]}{VALUE[:12]}"

    shown = redacted_in_pieces(f"first\n{key}\nwith {token} and {VALUE}", size)

    assert not [line for line in body.split() if line in shown]
    assert shown.startswith("first\n")
    assert shown.endswith("\nwith [a GitHub token, hidden] and [the value of API_KEY, hidden]")


def test_an_endless_line_loses_its_secrets_and_nothing_else():
    shown = redacted_in_pieces(f"{VALUE} kept " * 100_000, size=65_536)

    assert VALUE[:6] not in shown and VALUE[-6:] not in shown
    assert shown.count(" kept ") == 100_000


def test_a_known_value_is_not_kept_in_the_log_of_the_tests(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    Night.start(project, suite="echo refused $DEPLOY_TOKEN; false")

    project.fails("verify", "--gate")

    logs = "".join(path.read_text() for path in (project / ".relay/run/logs").iterdir())
    assert "refused [the value of DEPLOY_TOKEN, hidden]" in logs and VALUE not in logs


@posix_only
def test_a_known_value_that_an_agent_prints_is_not_kept(project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    night = Night.start(project)

    night.run(night.agent("a", f"echo $DEPLOY_TOKEN; printf $DEPLOY_TOKEN >&2; {HONEST}"))

    for name in ("01-a.out", "01-a.err"):
        kept = project.read(f".relay/run/output/T001/{name}")
        assert "[the value of DEPLOY_TOKEN, hidden]" in kept and VALUE not in kept


@pytest.mark.parametrize("cut", ["...", "…", "[9 chars]"])
def test_a_known_value_is_hidden_where_a_runner_leaves_out_its_middle(cut):
    known = KnownSecrets([("API_KEY", VALUE)], is_public=lambda secret: False)

    shown = known.hide(f"assert '{VALUE[:11]}{cut}{VALUE[-9:]}' == 'Zq...'")

    assert shown == f"assert '[part of API_KEY, hidden]{cut}[part of API_KEY, hidden]' == 'Zq...'"


def test_a_start_is_hidden_where_the_value_goes_on_with_a_dot_like_the_ellipsis():
    known = KnownSecrets([("API_KEY", f"staging.{VALUE}")], is_public=lambda secret: False)

    assert "staging" not in known.hide("assert 'staging...' == ''")


def test_an_end_with_no_ellipsis_is_hidden_unless_it_reads_like_a_word():
    known = KnownSecrets([("API_KEY", f"postgres-{VALUE}")], is_public=lambda secret: False)

    shown = known.hide(f"postgres failed\n- {VALUE[-11:]}\n+ postgres-{VALUE[:-2]}!")

    assert shown == "postgres failed\n- [part of API_KEY, hidden]\n+ [part of API_KEY, hidden]!"


def test_a_known_value_in_a_tests_name_is_neither_shown_nor_recorded(shop, monkeypatch):
    monkeypatch.setenv("API_KEY", VALUE)
    test = '@pytest.mark.parametrize("key", [os.environ["API_KEY"]])\ndef test_key(key):\n'
    shop.write({"tests/test_key.py": f'import os\nimport pytest\n\n{test}    assert key * 2 == ""\n'})  # fmt: skip

    said = shop.done("--json").text + shop.ok("session", "end", "--park", "--summary", "Stuck")

    assert "test_key[[the value of API_KEY, hidden]]" in shop.read("LOG.md")
    kept = [path.read_text() for path in (shop / ".relay/run").rglob("*.*") if path.is_file()]
    assert VALUE[:8] not in "".join([said, shop.read("LOG.md"), *kept])
