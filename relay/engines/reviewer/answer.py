"""Read the file in which a reviewer answers, and the tests that it names. None of it is trusted."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from relay.documents.review_report import ARROW, Asked, Finding, Kind
from relay.engines.run.attempt import one_line
from relay.engines.run.consult import NoAnswer
from relay.secrets import KnownSecrets
from relay.state.layout import REVIEW_ANSWER
from relay.workspace import files

_MOST_KILOBYTES = 200
_MOST_ASKED = 30
_MOST_TESTS = 10
_LONGEST_TEXT = 600


@dataclass(frozen=True)
class Answer:
    """What a reviewer claims. `tests` has the text of each that lies in its checkout, by path."""

    asked: tuple[Asked, ...]
    findings: tuple[Finding, ...]
    tests: dict[str, str]
    # On held work: the task's words that ask for the change to old tests, and the reasoning.
    old_tests: tuple[str, str] | None


def read_answer(folder: Path, known: KnownSecrets) -> Answer:
    """Return the answer in a reviewer's checkout. Raise NoAnswer if it is absent or broken."""
    data = _load(folder)

    def text(item: dict[str, Any], key: str) -> str:
        value = item.get(key)
        line = one_line(known.hide(value), _LONGEST_TEXT) if isinstance(value, str) else ""
        return line.replace(ARROW.strip(), "->")

    findings = tuple(
        Finding(
            kind=_kind(text(item, "kind")),
            why=text(item, "why") or "It gave no reason.",
            quote=text(item, "quote"),
            test=_path_in(folder, text(item, "test").partition("::")[0]),
            file=_from_the_folder(folder, text(item, "file")),
            line=_number(item.get("line")),
        )
        for item in _objects(data, "findings", default=None)
    )
    asked = [
        Asked(text(item, "quote"), text(item, "where")) for item in _objects(data, "asked", [])
    ]
    opinion = data.get("old_tests")
    return Answer(
        asked=tuple(one for one in asked if one.quote)[:_MOST_ASKED],
        findings=tuple(dict.fromkeys(findings)),
        tests=_tests_of(folder, findings),
        old_tests=(text(opinion, "quote"), text(opinion, "why")) if type(opinion) is dict else None,
    )


def _load(folder: Path) -> dict[str, Any]:
    if not (folder / REVIEW_ANSWER).exists():
        raise NoAnswer(f"wrote no {REVIEW_ANSWER}")
    if (content := _content_of(folder, REVIEW_ANSWER)) is None:
        raise NoAnswer(f"wrote a {REVIEW_ANSWER} that is no file of up to {_MOST_KILOBYTES} KB")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        raise NoAnswer(f"wrote a {REVIEW_ANSWER} that is not JSON") from None
    return data if isinstance(data, dict) else {}


def _objects(data: dict[str, Any], key: str, default: list[Any] | None) -> list[dict[str, Any]]:
    """Return a list of objects. To pass over a broken item might let faulty work through."""
    items = data.get(key, default)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise NoAnswer(f'wrote a {REVIEW_ANSWER} whose "{key}" is not a list of objects')
    return items


def _kind(word: str) -> Kind:
    kinds: tuple[Kind, ...] = get_args(Kind)
    return next((kind for kind in kinds if kind == word.lower()), "advice")


def _number(value: object) -> int:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,9}", str(value)) else 0


def _path_in(folder: Path, given: str) -> str:
    """Return where a path leads, from the checkout's root; nothing if it leads out of it."""
    inside = files.relative_inside(folder.resolve(), folder / given) if given else None
    return inside.as_posix() if inside else ""


def _from_the_folder(folder: Path, given: str) -> str:
    return os.path.relpath(folder / given, folder) if given else ""


def _tests_of(folder: Path, findings: tuple[Finding, ...]) -> dict[str, str]:
    paths = dict.fromkeys(one.test for one in findings if one.kind == "wrong" and one.test)
    contents = {path: _content_of(folder, path) for path in list(paths)[:_MOST_TESTS]}
    return {path: data.decode(errors="replace") for path, data in contents.items() if data}


def _content_of(folder: Path, path: str) -> bytes | None:
    """Return a file's content, unless it is too large, or is a pipe or the like."""
    try:
        file = folder / path
        is_fit = file.is_file() and file.stat().st_size <= _MOST_KILOBYTES * 1024
        return file.read_bytes() if is_fit and _path_in(folder, path) else None
    except OSError:
        return None
