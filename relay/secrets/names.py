"""What a file's name says about the secrets that it may hold."""

import re
from typing import Literal

# keys:     key material, unless the content shows it to be public
# secrets:  settings that are kept in a file of their own because they are secret
# settings: often committed, and harmless until a credential is written into them
Role = Literal["keys", "secrets", "settings", "ordinary"]

# These are also what the gate takes for source code: see `is_source` in `state/survey.py`.
SOURCE_SUFFIXES = (
    ".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue",
    ".go", ".rs", ".java", ".kt", ".scala", ".rb", ".php", ".swift", ".cs", ".dart", ".ex",
    ".c", ".h", ".cc", ".cpp", ".hpp", ".sh", ".sql", ".lua", ".svelte", ".css", ".html",
)  # fmt: skip
OTHER_SOURCE_SUFFIXES = (
    ".bash", ".zsh", ".fish", ".ps1", ".psm1", ".bat", ".cmd", ".pl", ".pm", ".r", ".jl",
    ".exs", ".erl", ".hs", ".ml", ".elm", ".clj", ".cljs", ".groovy", ".kts", ".fs", ".vb",
    ".m", ".mm", ".cxx", ".hh", ".zig", ".nim", ".sol", ".proto", ".thrift", ".graphql",
    ".scss", ".sass", ".less", ".astro", ".razor", ".cshtml", ".heex", ".coffee",
)  # fmt: skip
# In these languages a value without quotes refers to something else.
CONFIGURATION_LANGUAGES = (".tf", ".hcl", ".jsonnet", ".libsonnet", ".bicep")

_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_PUBLIC_OR_ENCRYPTED = (".pub", ".crt", ".cer", ".csr", ".enc", ".age")
_TEMPLATES = (
    ".example", ".sample", ".template", ".dist", ".tmpl", ".tpl", ".in",
    ".j2", ".jinja", ".jinja2", ".erb", ".ejs", ".hbs", ".mustache",
)  # fmt: skip
_TEMPLATE_WORDS = {"example", "sample", "template"}
_BACKUP_ENDING = r"(~|[._-](bak|backup|old|orig|save)\d{0,8}){1,3}$"

_KEY_SUFFIXES = (
    ".key", ".pem", ".ppk", ".p8", ".p12", ".pfx", ".pkcs12",
    ".jks", ".jceks", ".bks", ".keystore", ".keytab", ".kdbx",
)  # fmt: skip
_SSH_KEY = r"id_(rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key$|[^.]*_(rsa|dsa|ecdsa|ed25519)(_sk)?$"
# A trust store lists certificates, and Android's debug key has a published password.
_PUBLIC_STORES = ("truststore.jks", "truststore.p12", "cacerts.jks", "debug.keystore")

NETRC = (".netrc", "_netrc")
PGPASS = (".pgpass", "pgpass.conf")
GIT_CREDENTIALS = ".git-credentials"
_LOGIN_FILES = (
    *NETRC, *PGPASS, GIT_CREDENTIALS,
    ".npmrc", ".pypirc", ".my.cnf", ".s3cfg", ".dockercfg",
)  # fmt: skip
# Not secretary, secretion, secretive, credentialing and the like.
_SECRET_WORD = r"secret(?!ar[iy]|ion|ive|ory|ly|ed?\b)|credential(?!l?ed|l?ing)"


def has_secret_name(path: str) -> bool:
    """Whether a file is named like one that may hold secrets. `in_file` also reads it."""
    return role_of(path) != "ordinary"


def file_name(path: str) -> str:
    """The name to judge a file by. A backup holds what its original does, so it gets that name."""
    return re.sub(_BACKUP_ENDING, "", path.rsplit("/", 1)[-1].lower())


def role_of(path: str) -> Role:
    name = file_name(path)
    if name.endswith((*SOURCE_SUFFIXES, *_DOCUMENTS, *_PUBLIC_OR_ENCRYPTED, *_TEMPLATES)):
        return "ordinary"
    if name.endswith(_PUBLIC_STORES):
        return "ordinary"
    if name.endswith(_KEY_SUFFIXES) or re.match(_SSH_KEY, name):
        return "keys"
    if name in _LOGIN_FILES:
        return "settings"
    is_env_file = name.startswith(".env") or name.endswith(".env")
    if not is_env_file and not re.search(_SECRET_WORD, name):
        if ".env." in name:
            return "settings"
        return "ordinary"
    # In .env.pl the ending is a country, and Phoenix keeps its passwords in prod.secret.exs.
    is_source = name.endswith(OTHER_SOURCE_SUFFIXES) and not name.endswith(".secret.exs")
    if is_source and not is_env_file:
        return "ordinary"
    # The word may also be a host's name, as in example.com.env, so the values are still read.
    if _TEMPLATE_WORDS.intersection(re.split(r"[._-]", name)):
        return "settings"
    if name.endswith(CONFIGURATION_LANGUAGES):
        return "settings"
    return "secrets"
