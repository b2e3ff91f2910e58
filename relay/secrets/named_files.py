"""Hide the values in the patch of a file that is named like one with secrets, such as `.npmrc`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from relay.secrets import names, reading, settings
from relay.secrets.public_keys import holds_only_public_keys

_HIDDEN = "[a credential, hidden]"
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_ARMOUR = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]+-{4,5}"


def redact_named_file(patch: str, path: str, old: bytes, new: bytes) -> str:
    """Return one file's patch with its credentials hidden, and all else as it is.

    They are found in the whole `old` and `new` file, since a hunk may lack the heading that marks
    a value as secret.
    """
    in_old, in_new = _secrets_by_line(path, old), _secrets_by_line(path, new)
    old_number = new_number = 0
    shown, is_in_a_hunk = [], False
    for line in patch.split("\n"):
        found: list[str] = []
        if header := _HUNK_HEADER.match(line):
            old_number, new_number, is_in_a_hunk = int(header[1]), int(header[2]), True
            shown.append(header[0])  # After this, git quotes an earlier line of the file.
            continue
        is_in_a_hunk = is_in_a_hunk and not line.startswith("diff --git ")
        if is_in_a_hunk and line.startswith((" ", "-")):
            found += in_old[old_number]
            old_number += 1
        if is_in_a_hunk and line.startswith((" ", "+")):
            found += in_new[new_number]
            new_number += 1
        shown.append(line[0] + _without(found, line[1:]) if found else line)
    return "\n".join(shown)


def _without(values: list[str], line: str) -> str:
    """Hide a line's secrets. Unless plain quotes tell where they end, hide the rest of it too."""
    shown = line
    for value in sorted(values, key=len, reverse=True):
        shown = re.sub(rf'"{re.escape(value)}"(?![^\s,}}\])])', f'"{_HIDDEN}"', shown)
    is_all_hidden = all(value in line and value not in shown for value in values)
    if is_all_hidden and not re.search(r"[\\#]", line):  # No escaped quote, and no comment.
        return shown
    start = min(max(line.find(value), 0) for value in values)
    return line[:start] + _HIDDEN


def _secrets_by_line(path: str, content: bytes) -> defaultdict[int, list[str]]:
    found = defaultdict(list)
    for number, value in _secrets(path, list(reading.lines([content]))):
        found[number].append(value)
    return found


def _secrets(path: str, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    role = names.role_of(path)
    if role != "keys":
        yield from settings.credentials(path, lines)
        for number, line in lines:
            yield from ((number, value) for value in settings.possible_passwords(line, role))
    elif not holds_only_public_keys(lines):
        texts = ((number, line.strip()) for number, line in lines)
        yield from (one for one in texts if one[1] and not re.fullmatch(_ARMOUR, one[1]))
