"""Find secrets in any text by their shape."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from relay.secrets import values

PRIVATE_KEY = "a private key"
# No more of a match than this is judged, so a reader of pieces knows how far to look ahead.
LONGEST_SECRET = 8192

# The kind, the literal that starts it, and a pattern for the rest. Looking for the literal first
# is quick on large texts, and spares short ones from compiling the patterns. To stay linear, a
# repeat with no upper limit may only come last.
_TOKENS = (
    ("a GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{36,}"),
    ("a GitHub token", "github_pat_", r"\w{50,}"),
    ("a GitLab token", "glpat-", r"[\w-]{20,}"),
    ("a GitLab token", "gl", r"(?:dt|rt|ptt|oas|agent)-(?=[a-z_-]{0,19}[A-Z0-9])[\w-]{20,}"),
    ("an AWS access key", "AKIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("an AWS access key", "ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("an Azure storage key", "AccountKey=", r"(?!Eby8vdM02x)[A-Za-z0-9+/]{86}=="),  # not Azurite's
    ("an API key", "sk-", r"(?:(?:ant|proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})"),
    ("a Stripe key", "sk_live_", r"[A-Za-z0-9]{20,}"),
    ("a Stripe key", "rk_live_", r"[A-Za-z0-9]{20,}"),
    ("a webhook secret", "whsec_", r"[A-Za-z0-9+/]{32,}"),
    ("a Slack token", "xox", r"[abeprs]-\d[A-Za-z0-9-]{20,}"),
    ("a Slack token", "xapp-", r"\d-[A-Za-z0-9-]{40,}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{24,}"),
    ("a Google API key", "AIza", r"[\w-]{35}"),
    ("a Google OAuth secret", "GOCSPX-", r"[\w-]{28,}"),
    ("a Google OAuth token", "ya29.", r"[\w-]{50,}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a Docker Hub token", "dckr_pat_", r"[\w-]{27,}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("a Groq key", "gsk_", r"[A-Za-z0-9]{48,}"),
    ("a Perplexity key", "pplx-", r"[A-Za-z0-9]{48,}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", "dop_v1_", r"[a-f0-9]{64}"),
    ("a Heroku key", "HRKU-", r"[\w-]{36,}"),
    ("a Shopify token", "shp", r"(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    ("a Supabase token", "sbp_", r"[a-f0-9]{40}"),
    ("a PlanetScale token", "pscale_", r"(?:tkn|pw|oauth)_[\w-]{32,}"),
    ("a Vault token", "hvs.", r"(?=[a-z_]{0,23}[A-Z0-9])[A-Za-z0-9]{6}[\w-]{18,}"),
    ("a Tailscale key", "tskey-", r"[a-z]{3,10}-[A-Za-z0-9]{6,24}-[A-Za-z0-9]{20,}"),
    ("a Grafana token", "glsa_", r"[A-Za-z0-9]{32}_[a-fA-F0-9]{8}"),
    ("a Linear key", "lin_api_", r"[A-Za-z0-9]{40,}"),
    ("a Notion token", "ntn_", r"\d{11}[A-Za-z0-9]{35,}"),
    ("a Postman key", "PMAK-", r"[a-fA-F0-9]{24}-[a-fA-F0-9]{34}"),
    ("an age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
)
# Free text on a line of its own. The line may be quoted, commented out or end in a written \n.
_PGP_HEADER = r"[\s\\rn\"'+#/>]{1,40}(?:Version|Comment): [^\n\\]{0,100}(?=[\n\\])"
_PRIVATE_KEYS = (
    (
        "-----BEGIN ",
        r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_PGP_HEADER}){{0,4}}"
        r"[\w:,\s\\\"'+>#/-]{0,200}?[A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s\\#]*",
    ),
    ("Private-Lines: ", r"\d{1,3}\s{1,9}[A-Za-z0-9+/]{40}[A-Za-z0-9+/=\s]*"),  # PuTTY
)
_HOST = r"(?P<host>[\w.\[${%<-]{0,100})"  # It may be a variable, or empty for a socket.
_NOT_THE_NEXT_URL = r"(?!://)"
URL_LOGIN = (
    r"(?!\[[\da-fA-F]{0,4}:)"  # That would be an IPv6 address.
    r"(?P<user>[^\s:/\"'`]{0,100}):(?!\d{1,5}[/?#,;])"  # Those digits would be a port.
    rf"(?P<password>(?:{_NOT_THE_NEXT_URL}[^\s@\"'`\\]){{0,200}}"
    r"(?:@[^\s/@?,;\"'`\\]{0,100}){0,3})"  # The host follows the last @.
    rf"@{_HOST}"
)
_URL_PASSWORD_PARAMETER = (
    rf"(?={_HOST})(?:{_NOT_THE_NEXT_URL}[^\s\"'`]){{0,500}}?"
    r"[?&;][Pp]assword=(?P<password>[^\s&;\"'`\\<)]{1,200})"
)
_URL_TOKEN_AS_USER = (
    r"s?://(?P<token>[\w-]{20,200})(?::|:x-oauth-basic)?@"
    r"(?![\w.:-]{1,100}/\d{1,20}(?![\w/.-]))"  # That would be a Sentry address, which is public.
)
_BEARER_TOKEN = r"(?P<token>(?:\d{1,12}\|)?[\w.~+/-]{20,}=*)"  # Laravel's begin like 12|.
_JWT_OF_THE_TUTORIALS = ".eyJzdWIiOiIxMjM0NTY3ODkw"  # Its subject is 1234567890.


class Span(NamedTuple):
    """Where a secret lies in a text, and its kind in words, such as "a GitHub token"."""

    start: int
    end: int
    kind: str


def find(text: str) -> Iterator[tuple[int, str]]:
    """The line number and the kind of each secret in the text."""
    line, position = 1, 0
    for start, _, kind in spans(text):
        line += text.count("\n", position, start)
        position = start
        yield line, kind


def redact(text: str) -> str:
    """The text with each secret replaced by its kind."""
    return with_spans_hidden(text, spans(text))


def with_spans_hidden(text: str, found: list[Span]) -> str:
    pieces, position = [], 0
    for start, end, kind in found:
        if start >= position:
            pieces += [text[position:start], f"[{kind}, hidden]"]
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)


def whole_key(text: str, span: Span) -> str:
    """All of a private key's text. Its span stops at the first quote."""
    furthest = span.start + LONGEST_SECRET
    return text[
        span.start : max(min(span.end, furthest), text.find("-----END", span.start, furthest))
    ]


def without_password(url: str) -> str:
    return re.sub(r"://(?!git@)[^/]*@", "://", url)


def has_password(login: re.Match[str]) -> bool:
    """Whether a match of `URL_LOGIN` has a literal password, however weak."""
    password = login["password"]
    if password == login["user"] or values.is_placeholder(password):
        return False
    if "/" in password:  # More often this is a path with an @ in it, as in C:/modules/@shop.
        is_path = password.startswith("/") or password.endswith("/")
        return not is_path and values.looks_generated(password.replace("/", ""))
    return True


def spans(text: str) -> list[Span]:
    """Where the secrets are, in order."""
    by_context = chain(_url_passwords(text), _url_tokens(text), _bearer_tokens(text))
    found = {span.start: span for span in by_context}
    for span in chain(_tokens(text), _private_keys(text)):
        # A provider's token that serves as a password is named once, after its provider.
        end = span.end
        if span.start in found:
            end = max(end, found[span.start].end)
        found[span.start] = span._replace(end=end)
    return sorted(found.values())


def _tokens(text: str) -> Iterator[Span]:
    for kind, literal, rest in _TOKENS:
        for match in _matches(text, literal, rest):
            if _starts_a_word(text, match.start()) and not _is_dummy_token(match[0]):
                yield Span(start=match.start(), end=match.end(), kind=kind)


def _private_keys(text: str) -> Iterator[Span]:
    for literal, rest in _PRIVATE_KEYS:
        for match in _matches(text, literal, rest):
            if _starts_a_word(text, match.start()):
                yield Span(start=match.start(), end=match.end(), kind=PRIVATE_KEY)


def _url_passwords(text: str) -> Iterator[Span]:
    logins = filter(has_password, _matches(text, "://", URL_LOGIN))
    parameters = _matches(text, "://", _URL_PASSWORD_PARAMETER)
    for match in chain(logins, parameters):
        password = match["password"]
        if values.is_placeholder(password) or not values.looks_like_a_password(password):
            continue
        # Such a host's password is made up too, unless it looks generated.
        if _is_local_or_made_up(match["host"]) and not values.looks_generated(password):
            continue
        yield Span(
            start=match.start("password"), end=match.end("password"), kind="a password in a URL"
        )


def _url_tokens(text: str) -> Iterator[Span]:
    for match in _matches(text, "http", _URL_TOKEN_AS_USER):
        if values.looks_generated(match["token"]) and not _is_dummy_token(match["token"]):
            yield Span(start=match.start("token"), end=match.end("token"), kind="a token in a URL")


def _bearer_tokens(text: str) -> Iterator[Span]:
    for literal in ("Bearer ", "bearer "):
        for match in _matches(text, literal, _BEARER_TOKEN):
            token = match["token"][:LONGEST_SECRET]
            if "..." in token or _JWT_OF_THE_TUTORIALS in token or _is_dummy_token(token):
                continue
            if token.startswith("eyJ") and token.count(".") < 2:
                continue  # A JWT that was cut short of its signature opens nothing.
            if values.looks_generated(token):
                yield Span(
                    start=match.start("token"), end=match.end("token"), kind="a bearer token"
                )


def _matches(text: str, literal: str, rest: str) -> Iterator[re.Match[str]]:
    first = text.find(literal)
    if first >= 0:
        yield from re.compile(re.escape(literal) + rest, re.ASCII).finditer(text, first)


def _starts_a_word(text: str, position: int) -> bool:
    before = text[max(0, position - 2) : position]
    if before.startswith("\\"):  # The letter of an escape such as \n is no part of a word.
        return True
    previous = before[-1:]
    return not (previous.isascii() and previous.isalnum())


def _is_dummy_token(token: str) -> bool:
    token = token[:LONGEST_SECRET]
    return len(set(token[-16:])) < 5 or values.has_placeholder_word(token)


def _is_local_or_made_up(host: str) -> bool:
    """Whether a host is this machine, has no domain, or is one kept for examples."""
    if host.startswith(("$", "{", "%", "<")):
        return False  # A variable may stand for any host.
    labels = host.lower().rstrip(".").split(".")
    if len(labels) == 1 or host.startswith(("127.", "0.0.0.0")):
        return True
    return labels[-1] in ("localhost", "test", "invalid") or "example" in labels[-2:]
