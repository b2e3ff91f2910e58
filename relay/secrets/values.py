"""Tell a value that may be a real credential from one that only stands for one."""

import re

_PLACEHOLDER_WORDS = ("example", "xxxxx", "your", "placeholder", "redacted", "dummy", "changeme")
_REFERENCE = (
    r"\$\{|\{\{|\{%|<%|#\{|%\(|\*\*\*|\.\.\.|…"  # anywhere: an interpolation or an omission
    r"|^\$\(|\$\([^()]{1,200}\)"  # $(command), but not a stray $( within a password
    r"|^\$(env:)?([A-Z_][A-Z0-9_]*|[a-zA-Z_]+\d?|\d)$"  # $PASS, but not $uperS3cret
    r"|^(<.*>|\{.*\}|\[.*\]|%\w+%|%[sv]|__\w+__|@\w+@)$"
    r"|^(ENC\[|op://|vault:|ref\+|arn:)"  # encrypted, or kept in a secret store
)
_BLANKS = r"x+|none|null|nil|true|false|yes|no|todo|tbd|unset"
_REQUEST_TO_REPLACE = r"(change|replace)[_-]?(me|this|it)"
_STAND_INS = r"(my|the|a)?[_-]?(pass(word|wd)?|pwd?|secret|token|(api[_-]?)?key)([_-]?here)?"
# What people build a password from in documents, tests and development setups.
_DUMMY_PARTS = (
    r"pass(word|wd|phrase)?|p[a@]ssw[o0]rd|pwd?|secret|token|key|user(name)?|admin|root|guest"
    r"|test(ing)?|fake|mock|demo|sample|default|local|dev|super|some|very|top|not|real|wrong"
    r"|strong|secure|proxy|postgres|mysql|redis|mongo|rabbit|foo|bar|baz|abc|qwerty|my|db|app"
    r"|%[0-9a-f]{2}|123\d*"
)


def has_placeholder_word(value: str) -> bool:
    lowered = value.lower()
    return any(word in lowered for word in _PLACEHOLDER_WORDS)


def is_placeholder(value: str) -> bool:
    """Whether a value is empty, names a variable, or asks to be replaced."""
    if not any(character.isalnum() for character in value):
        return True
    if has_placeholder_word(value) or re.search(_REFERENCE, value):
        return True
    if re.search(_REQUEST_TO_REPLACE, value, re.IGNORECASE):
        return True
    return bool(re.fullmatch(f"{_BLANKS}|{_STAND_INS}", value, re.IGNORECASE))


def looks_like_a_password(value: str) -> bool:
    """Whether a value has more to it than `hunter`, `DB_PASSWORD` or `testpass123`."""
    if len(value) < 6 or re.fullmatch(r"[A-Z]+(_[A-Z]+)+", value):
        return False
    remainder = re.sub(_DUMMY_PARTS, "", value.lower())
    if sum(character.isalnum() for character in remainder) < 4:
        return False
    is_plain_words = re.fullmatch(r"[A-Z]?[a-z_.-]+|[A-Z]+", value)
    return not is_plain_words or len(remainder) >= 16


def looks_generated(value: str) -> bool:
    """Whether some part of a value mixes letters and digits as a machine does, and no word."""
    for part in re.findall(r"[A-Za-z0-9]{8,}", value):
        digit_boundaries = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", part))
        case_changes = len(re.findall(r"[a-z][A-Z]", part))
        if digit_boundaries >= 3:
            return True
        # A long camelCase name changes case too, but less often for its length.
        if case_changes >= 3 and case_changes + digit_boundaries >= len(part) / 5:
            return True
    return False
