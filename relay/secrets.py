"""Recognise secrets by file name and by shape. Nothing here ever returns a secret."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

EXCUSE = "relay:secret-ok"

_NAMES = (".env*", "*.key", "*.pem", "id_rsa*", "id_ed25519*", "*secret*", "*credential*")
SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue"),
    *(".go", ".rs", ".java", ".kt", ".scala", ".rb", ".php", ".swift", ".cs", ".dart", ".ex"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".sh", ".sql", ".lua", ".svelte", ".css", ".html"),
)
_JUDGED_BY_CONTENT = (*SOURCE_SUFFIXES, ".md", ".mdx", ".rst", ".adoc", ".example", ".sample")

# Each shape starts with a literal, which lets the regex engine skip through large files.
_SHAPES = (
    ("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{36,}"),
    ("a GitHub token", r"github_pat_\w{50,}"),
    ("a GitLab token", r"glpat-[\w-]{20,}"),
    ("an AWS access key", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("an API key", r"sk-(?:ant-|proj-|svcacct-)[\w-]{32,}"),
    ("an API key", r"sk-[A-Za-z0-9]{32,}"),
    ("a Stripe key", r"sk_live_[A-Za-z0-9]{20,}"),
    ("a Slack token", r"xox[abprs]-\d[A-Za-z0-9-]{20,}"),
    ("a Google API key", r"AIza[\w-]{35}"),
    ("an npm token", r"npm_[A-Za-z0-9]{36,}"),
    ("a PyPI token", r"pypi-AgE[\w-]{50,}"),
    ("a Hugging Face token", r"hf_[A-Za-z0-9]{34,}"),
    (
        "a private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w:,\s\\\"'+>-]{0,200}?)"
        r"[A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s\\]*",
    ),
)
_PLACEHOLDER_WORDS = ("example", "xxxxx", "your", "placeholder", "redacted", "dummy", "changeme")


def has_secret_name(path: str) -> bool:
    """Whether a file is named like one that holds secrets."""
    name = path.rsplit("/", 1)[-1].lower()
    if name.endswith(_JUDGED_BY_CONTENT):
        return False
    return any(fnmatchcase(name, pattern) for pattern in _NAMES)


def find(text: str) -> Iterator[tuple[int, str]]:
    """The line number and the kind of each secret in the text."""
    line, position = 1, 0
    for start, _, kind in _spans(text):
        line += text.count("\n", position, start)
        position = start
        yield line, kind


def redact(text: str) -> str:
    """The text with each secret replaced by its kind."""
    pieces, position = [], 0
    for start, end, kind in _spans(text):
        if start >= position:
            pieces += [text[position:start], f"[{kind}, hidden]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def without_password(url: str) -> str:
    return re.sub(r"://(?!git@)[^/]*@", "://", url)


def _spans(text: str) -> list[tuple[int, int, str]]:
    return sorted(
        (*match.span(), kind)
        for kind, shape in _compiled_shapes()
        for match in shape.finditer(text)
        if _starts_a_word(text, match.start()) and not _is_placeholder(match[0])
    )


@cache
def _compiled_shapes() -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(shape, re.ASCII)) for kind, shape in _SHAPES]


def _starts_a_word(text: str, position: int) -> bool:
    before = text[max(0, position - 2) : position]
    return not (before[-1:].isascii() and before[-1:].isalnum()) or before[:1] == "\\"


def _is_placeholder(candidate: str) -> bool:
    if candidate.startswith("-----"):
        return False
    lowered = candidate.lower()
    return len(set(candidate[-16:])) < 5 or any(word in lowered for word in _PLACEHOLDER_WORDS)
