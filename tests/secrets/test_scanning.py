"""What counts as a secret, and how files of any size are scanned for one."""

import random
import string
import time
import tracemalloc

import pytest
from support import TOKEN, Folder, posix_only

from relay import secrets
from relay.errors import GitError
from relay.gate.checks.secrets import secrets_in
from relay.workspace.files import MEGABYTE
from relay.workspace.git import Git
from relay.workspace.repo import ABSENT, Change, open_repo

NAMED = " is named like a file of secrets"
HEX = "0123456789abcdef"


def generated(length, alphabet=string.ascii_letters + string.digits):
    """Made when the tests run, so that this file holds no token."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def block(label, *lines):
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"])


PASSWORD = generated(18)
CERTIFICATE = block("CERTIFICATE", generated(64), generated(60))
PRIVATE_KEY = block("OPENSSH PRIVATE KEY", generated(70), generated(69))


def judged(path, text, earlier=None):
    return secrets.in_file(path, lambda: [text.encode()], earlier and (lambda: [earlier.encode()]))


NONE_KNOWN = secrets.KnownSecrets([], is_public=bool)


def scan_last_commit(folder):
    repo = open_repo(folder.path)
    return dict(secrets_in(repo, repo.changes("HEAD~", "HEAD"), NONE_KNOWN))


@pytest.mark.parametrize(
    ("before", "secret", "after", "kind"),
    [
        ("postgres://app:", PASSWORD, "@localhost/shop", "a password in a URL"),
        ("redis://:", "Winter2031", "@cache.shop.io:6379", "a password in a URL"),
        ("postgres://app:", "Winter2031", "@${DB_HOST}:5432/shop", "a password in a URL"),
        ("postgres://app:", PASSWORD, "@{host}/shop", "a password in a URL"),
        ("postgres://app:", PASSWORD, "@/shop?host=/run/db", "a password in a URL"),
        ("postgres://app:", f"P@{PASSWORD}", "@db.shop.io/shop", "a password in a URL"),
        ("postgres://app:", f"{PASSWORD}/aB3", "@db.shop.io/shop", "a password in a URL"),
        ("https://me:", PASSWORD, "@shop.io?mail=anna@shop.io", "a password in a URL"),
        ("jdbc:mysql://db.shop.io/a?user=b&password=", PASSWORD, "&c=d", "a password in a URL"),
        ("https://", generated(40), "@git.shop.io/a.git", "a token in a URL"),
        ("https://", TOKEN, "@github.com/a/b", "a GitHub token"),
        ("Bearer ", f"12|{generated(40)}", "", "a bearer token"),
        ("https://ci:", TOKEN, "@github.com/a/b", "a GitHub token"),
        ("Authorization: Bearer ", generated(40), "", "a bearer token"),
        ("Bearer ", f"eyJ{generated(30)}.eyJ{generated(50)}.{generated(43)}", "", "a bearer token"),
        ("", f"SG.{generated(22)}.{generated(43)}", "", "a SendGrid key"),
        ("", "sk-or-v1-" + generated(64, HEX), "", "an API key"),
        ("", "dop_v1_" + generated(64, HEX), "", "a DigitalOcean token"),
        ("", "shpat_" + generated(32, HEX), "", "a Shopify token"),
        ("", "GOCSPX-" + generated(28), "", "a Google OAuth secret"),
        ("", "glrt-" + generated(20), "", "a GitLab token"),
        ("", "hvs." + generated(90), "", "a Vault token"),
        ("", "ASIA" + generated(16, string.ascii_uppercase), "", "an AWS access key"),
        ("", f"Private-Lines: 1\n{generated(48)}", "", "a private key"),
    ],
    ids=lambda value: value[:6],
)
def test_a_secret_is_found_once_and_hidden_whole(before, secret, after, kind):
    text = f"first\nuse '{before}{secret}{after}'"

    assert list(secrets.find(text)) == [(2, kind)]
    hidden = secrets.redact(text)
    assert hidden == f"first\nuse '{before}[{kind}, hidden]{after}'"
    assert not list(secrets.find(hidden))


@pytest.mark.parametrize(
    "text",
    [
        "postgres://user:password@localhost/db",
        "postgres://shop:shop2031@db:5432/shop",
        "https://me:5678ef@errors.example.com/30",
        "amqp://guest:guest@mq.shop.io",
        "mysql://root:${DB_PASS}@db.shop.io",
        "mysql://root:$DB_PASS_2@db.shop.io",
        "https://oauth2:{self.token2}@git.shop.io",
        "https://me:<password1>@shop.io",
        "https://me:testpass123@shop.io",
        "https://me:********@shop.io",
        "postgres://app:p@ssw0rd@${DB_HOST}/shop",
        "jdbc:mysql://db.shop.io/a?user=b&password=${DB_PASS}",
        "jdbc:mysql://localhost/a?user=b&password=shop2031",
        f"https://{generated(32, HEX)}@o1.ingest.sentry.io/42",
        "https://continuous-integration@git.shop.io/a.git",
        f"https://shop.io:8443/{PASSWORD}/logo@2x.png",
        f"http://[::1]:8443/{PASSWORD}/logo@2x.png",
        f"file://C:/{PASSWORD}/logo@2x.png",
        "https://shop.io:8443/people/@anna",
        "https://shop.io:8443?mail=anna@shop.io",
        "docker://node:20-alpine3@sha256:" + generated(64, HEX),
        "Authorization: Bearer <token>",
        "Authorization: Bearer $ACCESS_TOKEN_FOR_THE_SHOP",
        "Authorization: Bearer invalid-token-for-test-123",
        "Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...",
        "Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9",
        "Add Bearer JwtAuthenticationMiddleware to the API",
        "Replace bearer OAuth2PasswordBearerWithCookie",
        "hvs.read_secret_version_from_the_store()",
    ],
)
def test_placeholders_and_references_are_no_secrets(text):
    assert secrets.redact(text) == text


@pytest.mark.parametrize(
    ("path", "text", "what"),
    [
        ("deploy/prod.env", "A=1", NAMED),
        ("clientSecret.json", "{}", NAMED),
        *((name, "opaque", NAMED) for name in ("id_ecdsa_sk", "id_dsa", "a.ppk", "a.P12", "a.jks")),
        ("both.pem", CERTIFICATE + PRIVATE_KEY, NAMED),
        ("both.pem", CERTIFICATE + generated(44), NAMED),
        ("_netrc", "machine shop.io\nlogin me\npassword\n  hunter", ":4 holds a credential"),
        (".npmrc", "fund=false\n//r.shop.io/:_authToken=hunter", ":2 holds a credential"),
        (".npmrc", "//r.shop.io:8443/:_password=hunter", ":1 holds a credential"),
        (".npmrc", f"registry=https://r.shop.io/{generated(32, HEX)}/npm/", None),
        (".pypirc", "[pypi]\nusername = me\npassword = hunter", ":3 holds a credential"),
        (".pgpass", "db:5432:*:me:hunter", ":1 holds a credential"),
        (".git-credentials", "https://me:hunter@shop.io", ":1 holds a credential"),
        ("example.com.env", "DB_PASS=hunter", ":1 holds a credential"),
        (".env.template", f"T={TOKEN}", ":1 holds a GitHub token"),
        ("id_rsa.pub", PRIVATE_KEY, ":1 holds a private key"),
        (".npmrc", "@shop:registry=https://r.shop.io/\nalways-auth=true\nsave-prefix=~", None),
        (".npmrc", "//r.shop.io/:_authToken=${NPM_TOKEN}\npublic-hoist-pattern[]=*lint*", None),
        (".pypirc", "[distutils]\nindex-servers =\n  pypi\n[pypi]\nusername = __token__", None),
        (".netrc", "machine shop.io login me password $PASS", None),
        ("id_rsa.pub", f"ssh-rsa AAAA{generated(300)} me", None),
        ("chain.pem", f"Shop's root\n{'=' * 40}\n{CERTIFICATE}{CERTIFICATE}", None),
        ("jwt.key", block("PUBLIC KEY", generated(64)), None),
        *(
            (name, "PASS=hunter", None)
            for name in (".env.dist", "secrets.yaml.j2", "secretary.txt")
        ),
        ("prod.env", "\n", None),
        *((name, "A=1", NAMED) for name in ("prod.env~", "a.key.old", ".env.pl", "a.secret.exs")),
        (".netrc.bak", "machine shop.io login me password hunter", ":1 holds a credential"),
        (".pypirc", "password = hun$(ter&3", ":1 holds a credential"),
        (".pypirc", "password = $(pass show pypi)", None),
        *(
            (f"credentials.{suffix}", "hello", None)
            for suffix in ("proto", "ps1", "scss", "exs", "m", "bash", "pl", "hs", "groovy")
        ),
        ("secrets.bash", f"T={TOKEN}", ":1 holds a GitHub token"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_new_file_is_judged_by_name_and_content(path, text, what):
    assert judged(path, text) == what


@pytest.mark.parametrize(
    ("path", "addition", "is_held"),
    [
        ("prod.env", "LOG_LEVEL=debug\nTOKEN_TTL=3600\n# The shop's settings", False),
        ("prod.env", 'S3_KEY=\nSMTP_PASS="${SMTP_PASS}"\nAUTH_URL=https://shop.io/in', False),
        ("prod.env", "export SMTP_PASSWORD=hunter", True),
        ("prod.env", "# SMTP_PASSWORD=hunter", True),
        ("prod.env", "DB=postgres://app:hunter@db/shop", True),
        ("prod.env", 'DB="Server=db;Password=hunter"', True),
        ("prod.env", f"CHAT_WEBHOOK=https://chat.shop.io/{PASSWORD}", True),
        ("prod.env", f"MAILER={PASSWORD}", True),
        ("prod.env", f"VAULT_SECRET_ID={PASSWORD}", True),
        ("prod.env", f"REPUBLIC_DB_PASSWORD={PASSWORD}", True),
        ("prod.env", f"DB_PASSWORD=${{DB_PASSWORD:-{PASSWORD}}}", True),
        ("prod.env", f"PRIMARY_KEY={PASSWORD}", True),
        ("prod.env", "DB_PASSWORD=4096", True),
        ("prod.env", "MAX_PASSWORD=hunter", True),
        ("prod.env", f"AWS_SECRET_ID=shop/db\nSTRIPE_PUBLIC_KEY={PASSWORD}", False),
        ("prod.env", "DB_PASSWORD=${DB_PASSWORD:-}\nPORT=${PORT:-8080}", False),
        ("prod.env", "MAX_TOKENS=4096", False),
        ("prod.env", "ACCESS_TOKEN_EXPIRES_IN=3600", False),
        ("prod.env", "AUTH_URL=/login", False),
        ("prod.env", "AUTH_DRIVER=session", False),
        ("prod.env", "PASSWORD_MIN=12", False),
        ("prod.env", "SORT_KEY=date", False),
        ("prod.env", "TOKENIZER=bert-base-uncased", False),
        ("secrets.yaml", "region: eu-west-1\nsecretName: shop-tls", False),
        ("secrets.yaml", "token: {{ .Values.token | b64enc }}", False),
        ("secrets.yaml", "password: correct horse battery", True),
        ("secrets.yaml", "password: |\n  hunter", True),
        ("secrets.yaml", "stringData:\n  admin: hunter", True),
        ("secrets.json", '{"db":{"host":"db","password":"hunter"}}', True),
        ("secrets.json", '{"db":{"host":"db","port":5432}}', False),
        ("secrets.xml", '<string name="a">b</string><password>hunter</password>', True),
        ("secrets.txt", "hunter", True),
        ("secrets.tf", 'variable "region" {\n  default = "eu-west-1"\n}', False),
        ("secrets.tf", 'variable "token" {\n  type = string\n}\npassword = var.token', False),
        ("secrets.tf", 'variable "db_password" {\n  default = "hunter"\n}', True),
        ("secrets.tf", "db_password = <<EOT\nWinter is near\nEOT", True),
        ("secrets.tf", 'variable "token" {\n  default = <<-X\n  hunter\n  X\n}', True),
        ("secrets.tf", "description = <<EOT\nWhere we keep it\nEOT\npassword = var.a", False),
        ("secrets.tf", "password = chomp(<<EOT\nhunter==\nEOT\n)", True),
        ("secrets.tf", 'api_keys = [\n  "hunter2", # Ours\n]', True),
        ("secrets.tf", 'api_keys = ["hunter2", "gatherer"]', True),
        ("secrets.tf", 'variable "passwords" {\n  default = [\n    "hunter2",\n  ]\n}', True),
        ("secrets.tf", 'secret_permissions = [\n  "Get",\n]\nsecrets = ["DB_URL"]', False),
        ("secrets.tf", 'resource "kms_key" "a" {\n  policy = <<X\n"Effect": "Allow"\nX\n}', False),
        ("secrets.tf", 'zones = [\n  "north",\n]\nregions = ["west", "east"]', False),
        ("secrets.yaml", 'passwords: ["hunter2", "gatherer"]', True),
        ("prod.env", 'GREETING="Good\nday to you"\nREGION=north', False),
    ],
)
def test_an_edit_to_a_committed_file_is_held_only_for_a_new_credential(path, addition, is_held):
    committed = 'old_password = "inherited"\n'

    assert bool(judged(path, committed + addition, committed)) == is_held


@pytest.mark.parametrize("margin", ["", "# ", "// "])
@pytest.mark.parametrize(
    ("label", "headers"),
    [
        ("RSA PRIVATE KEY", []),
        ("PGP PRIVATE KEY BLOCK", ["Version: GnuPG v2.0.22 (GNU/Linux)", "Comment: a@shop.io", ""]),
    ],
)
def test_a_key_is_found_behind_headers_and_comment_marks(label, headers, margin):
    key = block(label, *headers, generated(64), generated(60))
    text = "".join(margin + line for line in key.splitlines(keepends=True))

    assert judged("notes.txt", text) == ":1 holds a private key"
    assert generated(60) not in secrets.redact(text)
    assert judged("notes.txt", text, earlier=key) is None


def test_a_replaced_key_is_new_although_it_begins_like_the_old_one():
    replaced = block("OPENSSH PRIVATE KEY", generated(70), generated(68))

    assert judged("deploy.txt", replaced, PRIVATE_KEY) == ":1 holds a private key"
    assert judged("deploy.txt", f"moved down\n{PRIVATE_KEY}", PRIVATE_KEY) is None


def test_renames_are_free_and_replaced_binary_keys_are_not(repo):
    settings = f"PASSWORD=hunter\nT={TOKEN}\n"
    repo.commit({"a.env": settings, "old/.env": "PASS=b\n", "a.p12": b"\1", "secret.bin": b"\xfe"})
    repo.commit({"a.env": None, "b.env": settings, "old/.env": None, "new/.env": "PASS=b\nA=1\n"})
    assert scan_last_commit(repo) == {}

    repo.commit({"a.p12": b"\2", "secret.bin": b"\xfd"})
    assert scan_last_commit(repo).keys() == {"a.p12", "secret.bin"}


@posix_only
def test_links_and_submodules_hold_no_secret_but_the_files_that_replace_them_do(repo):
    (repo / ".env").symlink_to("../common/settings")
    repo.git("add", ".env")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},secrets")
    repo.git("commit", "-q", "-m", "Link")
    assert scan_last_commit(repo) == {}

    (repo / ".env").unlink()
    repo.commit({".env": "A=1", "secrets": "A=1"})
    assert scan_last_commit(repo) == {".env": NAMED, "secrets": NAMED}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_secret_is_found_wherever_the_chunks_are_cut(encoding):
    text = "some text\n" * 4000 + f"é {TOKEN}\n" + "more text\n" * 4000
    data = text.encode(encoding)
    middle = len(data) // 2
    # The reader looks 16 KB ahead, so a cut that much later puts its own boundary in the token.
    later = middle + 16 * 1024 * len(data) // (len(text) + 1)

    for cut in (1, *range(middle - 30, middle + 30, 7), *range(later - 30, later + 30, 7)):
        found = secrets.in_file("log", lambda cut=cut: [data[:cut], data[cut:]])
        assert found == ":4001 holds a GitHub token"


def test_large_and_many_files_are_scanned_in_bounded_memory(repo):
    medium = {f"{number}.txt": f"{number} ".ljust(3 * MEGABYTE, ".") for number in range(7)}
    repo.commit({**medium, "one-line.txt": "." * 20 * MEGABYTE + TOKEN})

    tracemalloc.start()
    try:
        found = scan_last_commit(repo)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert found == {"one-line.txt": ":1 holds a GitHub token"}
    assert peak < 18 * MEGABYTE


def test_small_files_share_a_git_process(repo, monkeypatch):
    repo.commit({f"{number}.txt": str(number) for number in range(50)})
    started, start = [], Git.start
    monkeypatch.setattr(Git, "start", lambda *a, **k: started.append(a) or start(*a, **k))

    assert scan_last_commit(repo) == {}
    assert len(started) == 3  # the changes, the sizes and the contents


def test_an_object_that_cannot_be_read_is_an_error(repo):
    repo.commit({"large.txt": "." * 5 * MEGABYTE})
    blob = repo.git("rev-parse", "HEAD:large.txt")
    stored = repo / f".git/objects/{blob[:2]}/{blob[2:]}"
    stored.chmod(0o644)
    stored.write_bytes(stored.read_bytes()[:-1000])

    for unreadable in (blob, "1" * 40):
        change = Change("large.txt", ABSENT, "100644", "0" * 40, unreadable)
        with pytest.raises(GitError):
            list(secrets_in(open_repo(repo.path), [change], NONE_KNOWN))


@pytest.mark.parametrize(
    "unit",
    [
        *("://a:", "Bearer ", "SG.", "a", "a=", "a>", "a:[", " ", "-"),
        *("://a:@@", "http://a?", "a=b$(", "a=${a:-"),
    ],
)
def test_repetitive_text_takes_no_long_time(unit):
    text = "\n".join([unit * (4000 // len(unit)) + "."] * 30)
    start = time.process_time()

    assert not list(secrets.find(unit * 100_000))
    judged("secrets.yaml", text, text)

    assert time.process_time() - start < 3


def test_a_preset_keeps_its_harmless_files_and_renders_no_secrets(folder, tmp_path):
    harmless = {".npmrc": "fund=false\n", "ca.pem": CERTIFICATE}
    secret = {".env.j2": "A=1", ".pypirc": "password = hunter", "a.ps1": TOKEN.encode("utf-16")}
    Folder(tmp_path / "preset").write({**harmless, **secret})

    folder.ok("init", "--preset", tmp_path / "preset")

    assert folder.contents().keys() & {".env", *harmless, *secret} == harmless.keys()
