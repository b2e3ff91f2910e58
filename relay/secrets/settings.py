"""Find the credentials in a file whose name says that it may hold some.

There the bar is lower than in other text: `password: hunter` counts, and `region: north` does not.
"""

import re
from collections.abc import Iterable, Iterator

from relay.secrets import names, values
from relay.secrets.reading import LONGEST_LINE
from relay.secrets.shapes import URL_LOGIN, has_password

_NAME = r"(?<![\w.-])(?P<name>[\w.-]+)(?:[\"']|\[\])?"
_SEPARATOR = r"\s*(?:=>|[:=](?!//)|>(?=[^<>]+</))\s*"  # The last is for <name>value</name>.
_QUOTED = r"\"[^\"]*\"|'[^']*'"
_NESTED = r"[{\[]+\s*[\"']|\{\s*\w+\s*[:=]"  # No value itself: the settings inside are read.
_WORDS = r"\S+(?: [^\s:=#]+(?!\S))*"  # As far as a comment or the next setting.
_SETTING = rf"{_NAME}{_SEPARATOR}(?P<value>{_QUOTED}|(?!{_NESTED}|\s){_WORDS})"
# Within a value, as in `Server=db;Password=hunter` or `?token=hunter`.
_INNER_SETTING = rf"{_NAME}=(?P<value>[^;&\s]+)"
# A here-document, or a quote that this line does not close.
_BEGINS_A_LONG_VALUE = (
    r"[^=:]*[:=](?:.*<<-?['\"]?(?P<word>\w+)['\"]?"
    r"|\s*(?P<quote>\"{3}|'{3}|[\"'`])(?!.*(?P=quote)).*)"
)
# All or part of a list, with its name if it begins on this line.
_LIST_OF_STRINGS = (
    rf"(?:[\"']?[\w.-]+[\"']?\s*[:=]\s*(?P<begins>\[)\s*)?(?P<items>(?:(?:{_QUOTED})[,\s]*)+)"
    r"\]?,?\s*(?:(?:#|//).*)?"
)
_CREDENTIAL_NAME = (
    r"passw|passphrase|passcode|secret|token(?!i[sz])|credential|(api|access|private|master)key"
    r"|(^|_)((db|pg)?pass|pwd?|psk|pin|keys?|auth|authorization|salt|dsn)(_|$)"
)
# A name that ends in one of these describes a credential, or something else altogether.
_DESCRIPTIVE_WORDS = {
    "name", "names", "namespace", "id", "ids", "arn", "ref", "type", "kind", "description",
    "file", "path", "dir", "host", "hostname", "domain", "port", "region", "bucket", "email",
    "user", "username", "login", "version", "image", "tag", "sha", "checksum", "integrity",
    "ttl", "timeout", "expiry", "seconds", "minutes", "hours", "days", "length", "size",
    "enabled", "required", "algorithm", "method", "mode", "provider", "header", "prefix",
    "driver", "backend", "strategy", "scheme",
}  # fmt: skip
# With one of these in its name, a number is an amount and no PIN.
_AMOUNT_WORDS = {
    "max", "min", "maximum", "minimum", "limit", "count", "budget", "tokens", "rounds",
    "expires", "expire", "expiration", "lifetime", "age", "attempts", "retries", "interval",
}  # fmt: skip
_KEY_OF_DATA = r"(^|_)(sort|order|group|partition|primary|foreign|cache|routing)_key$"
_VARIABLE_WITH_DEFAULT = r"\$\{\w+:?[-=](?P<default>[^${}]*)\}"
_NAME_WITHOUT_VALUE = r"([A-Z0-9_]+|[a-z0-9_.-]+|[A-Za-z_.-]+)\s*="
# A section's title, a tag, the start of a block, or the end of a here-document.
_STRUCTURE = r"^[\[<{]|[:{\[(]$|^EO[FT]$"
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_KUBERNETES_SECTIONS = ("data:", "stringData:")
_BINARY = r"[\0-\x08\x0e-\x1f\udc80-\udcff]"


def credentials(path: str, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The line number and the value of each credential."""
    name = names.file_name(path)
    if name in names.NETRC:
        found = _in_netrc(lines)
    elif name in names.PGPASS:
        found = _in_pgpass(lines)
    elif name == names.GIT_CREDENTIALS:
        found = _in_git_credentials(lines)
    else:
        return _in_settings(lines, only_quoted=name.endswith(names.CONFIGURATION_LANGUAGES))
    return ((number, value) for number, value in found if not values.is_placeholder(value))


def possible_passwords(line: str, role: names.Role) -> Iterator[str]:
    """Yield what may be a password on a line, whatever its name and the file's syntax.

    That is too weak a sign to hold a commit, but enough not to show the value. Any file counts a
    word that looks generated or like `Winter2026!`, and a file of secrets also `DB=hunter2`.
    """
    for word in re.findall(r"[^\s\"'`=:,;.()\[\]{}<>/_-]{8,}", line):
        is_mixed = all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", r"\d\d"))
        if is_mixed or values.looks_generated(word):
            yield word
    if role == "secrets":
        for value in map(_value_of, re.finditer(_SETTING, line)):
            is_literal_word = not re.search(r"[\s/]", value) and not values.is_placeholder(value)
            if is_literal_word and values.looks_like_a_password(value):
                yield value


def is_secret_variable(name: str, value: str) -> bool:
    """Whether a variable is named like a credential, and has a value that may be one."""
    is_named_so = re.search(f"{_CREDENTIAL_NAME}|hook|_pat$", _snake_case(name))
    return bool(is_named_so) and _is_credential(name, value, heading="")


def settings_inside(value: str) -> list[tuple[str, str]]:
    """The names and values in a connection string or a URL's query."""
    return [(inner["name"], inner["value"]) for inner in re.finditer(_INNER_SETTING, value)]


def _in_netrc(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    previous_word = ""
    for number, line in lines:
        if line.lstrip().startswith("#") and "machine " not in line:
            continue
        for word in line.split():
            if previous_word == "password":
                yield number, word
            previous_word = word


def _in_pgpass(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        fields = line.strip().split(":", 4)  # host:port:database:user:password
        if len(fields) == 5:
            yield number, fields[4]


def _in_git_credentials(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        login = line.partition("://")[2].rpartition("@")[0]
        user, _, password = login.partition(":")
        yield number, password or user  # A token may stand alone.


def _in_settings(
    lines: Iterable[tuple[int, str]], *, only_quoted: bool
) -> Iterator[tuple[int, str]]:
    headings: list[tuple[int, str]] = []  # The lines that this one is indented under.
    closing = ""  # Inside a credential of several lines, the pattern that ends it.
    for number, raw_line in lines:
        line = raw_line.strip()
        if len(raw_line) >= LONGEST_LINE or re.search(_BINARY, line):
            yield number, raw_line  # What cannot be read may be a credential.
        elif closing:
            text, *after_the_end = re.split(closing, line, maxsplit=1)
            closing = "" if after_the_end else closing
            if not values.is_placeholder(text):
                yield number, text
        elif line:
            indent = len(raw_line) - len(raw_line.lstrip())
            above = [heading for heading in headings if heading[0] < indent]
            heading = above[-1][1] if above else ""
            yield from ((number, one) for one in _on_line(line, heading, only_quoted=only_quoted))
            if not line.startswith("#"):  # A comment at the margin ends no block.
                subject = _subject_of(line, heading)
                headings = [*above, (indent, subject)]
                closing = _end_of_a_long_credential(line, subject)


def _subject_of(line: str, heading: str) -> str:
    """What a line's value is called. A `default` or a `value` goes by the heading above it."""
    return heading if re.match(r"(default|value)\s*[:=]", line) else line[:200]


def _end_of_a_long_credential(line: str, subject: str) -> str:
    """The pattern that ends a credential which goes on after this line; nothing if none does."""
    begun = re.fullmatch(_BEGINS_A_LONG_VALUE, line)
    if begun and _announces_credentials(subject.partition("=")[0]):
        return begun["quote"] or f"^{begun['word']}$"
    return ""


def _on_line(line: str, heading: str, *, only_quoted: bool) -> Iterator[str]:
    for login in re.finditer(f"://{URL_LOGIN}", line):
        if has_password(login):
            yield login["password"]
    settings = list(re.finditer(_SETTING, line))
    for setting in settings:
        is_quoted = setting["value"].startswith(("'", '"'))
        value = _value_of(setting)
        if (is_quoted or not only_quoted) and _is_credential(setting["name"], value, heading):
            yield value
        for name, inner_value in settings_inside(value):
            if _is_credential(name, inner_value, heading=""):
                yield inner_value
    if not settings and not only_quoted and _is_bare_credential(line, heading):
        yield line
    elif listed := re.fullmatch(_LIST_OF_STRINGS, line):
        name = _subject_of(line, heading).partition("[")[0] if listed["begins"] else heading
        for item in re.findall(_QUOTED, listed["items"]):
            # A list under such a name is as often one of permissions, or of secrets' names.
            if _is_bare_credential(item, name) and values.looks_like_a_password(item[1:-1]):
                yield item[1:-1]


def _value_of(setting: re.Match[str]) -> str:
    """A setting's value, less its quotes and any closing tag."""
    return setting["value"].partition("</")[0].strip("\"',")


def _is_credential(name: str, value: str, heading: str) -> bool:
    # Of ${PASS:-hunter}, the default is what gets committed.
    value = re.sub(_VARIABLE_WITH_DEFAULT, r"\g<default>", value)
    if re.match(r"[\w+:]+://", value):
        # Its password is judged apart, but a webhook's address is a credential by itself.
        route = value.partition("://")[2].partition("/")[2]
        return "hook" in f"{name} {value}".lower() and values.looks_generated(route)
    words = _snake_case(name)
    if values.is_placeholder(value) or re.search(r"(^|_)public(keys?)?(_|$)", words):
        return False
    if words.endswith("secret_id"):  # Vault's is a password; elsewhere it is a secret's name.
        return values.looks_generated(value) or bool(re.fullmatch(_UUID, value))
    if words.rpartition("_")[2] in _DESCRIPTIVE_WORDS:
        return False
    if values.looks_generated(value):
        return True
    if _only_sounds_secret(words, value):
        return False
    if re.search(_CREDENTIAL_NAME, words):
        return True
    return _announces_credentials(heading) and not value.isdigit()


def _only_sounds_secret(words: str, value: str) -> bool:
    """Whether a setting is harmless despite its name, as `MAX_TOKENS=4096` is."""
    is_amount = re.fullmatch(r"\d{1,10}(ms|[smhdwk])?", value)
    if is_amount and _AMOUNT_WORDS.intersection(words.split("_")):
        return True
    if value.startswith("/") and words.endswith(("url", "uri", "endpoint", "route")):
        return True
    return bool(re.search(_KEY_OF_DATA, words))


def _is_bare_credential(line: str, heading: str) -> bool:
    """Whether a line with no name is a value: a whole file's, a list's or a block's."""
    is_comment = line.startswith(("#", ";", "//"))
    if is_comment or re.search(_STRUCTURE, line):
        return False
    if re.fullmatch(_NAME_WITHOUT_VALUE, line):
        return False
    value = line.removeprefix("- ").strip("\"',")
    if values.is_placeholder(value):
        return False
    if values.looks_generated(value) or _announces_credentials(heading):
        return True
    return not heading and " " not in line


def _announces_credentials(heading: str) -> bool:
    """Whether a heading is one like `passwords:` or `- name: DB_PASSWORD`."""
    if heading in _KUBERNETES_SECTIONS:
        return True
    words = _snake_case(heading)
    if words.rpartition("_")[2] in _DESCRIPTIVE_WORDS:
        return False
    return bool(re.search(_CREDENTIAL_NAME, words))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
