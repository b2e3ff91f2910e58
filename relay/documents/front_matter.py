"""YAML, alone or at the top of a Markdown file."""

import re
from typing import Any

from relay.documents.json_text import check_depth, too_deep
from relay.errors import RelayError

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?", re.DOTALL | re.MULTILINE)


def split(text: str, name: str) -> tuple[dict[Any, Any], str]:
    """The front matter's values, and the rest of the text."""
    header, body = partition(text)
    values = load_yaml(header, name)
    if not isinstance(values, dict):
        values = {}
    return values, body


def partition(text: str) -> tuple[str, str]:
    """The front matter as it is written, or "" if there is none, and the rest of the text."""
    match = _FRONT_MATTER.match(text)
    if match is None:
        return "", text
    return match[1], text[match.end() :]


def load_yaml(text: str, name: str) -> Any:
    """Parse YAML, or say how the file with this name is broken."""
    if not text:
        return None  # Most Markdown has no front matter, and PyYAML is slow to import.
    import yaml

    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        detail = " ".join(str(error).split())[:200]
        raise RelayError(f"{name} is not valid YAML: {detail}", "Correct its syntax.") from None
    except RecursionError:
        raise too_deep(name) from None
    check_depth(value, name)
    return value
