"""`relay allow`: the one step that settles a finding of R2 or R3."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from relay.documents import globs, json_text
from relay.engines.result import Result
from relay.errors import RelayError
from relay.rules import docs_front_matter, top_level
from relay.rules.finding import as_typed
from relay.state import layout, survey
from relay.state.edit import Edit, editing
from relay.state.project import Root, open_project


@dataclass(frozen=True)
class Allowed(Result):
    """What was added to the manifest's allowedTopLevel, and to its docsIgnore."""

    top_level: tuple[str, ...]
    docs: tuple[str, ...]


def allow(root: Root, paths: Sequence[str]) -> Allowed:
    """Add paths to the manifest's exceptions from R2 and R3.

    Each path, from the project's top, is a top-level entry or a Markdown file under docs/.
    """
    with editing(open_project(root)) as edit:
        files = survey.project_files(edit)
        names, documents = [], []
        for given in paths:
            path = as_typed(posixpath.normpath(given))
            if path in map(as_typed, survey.top_level(files)):
                names.append(path)
            elif docs_front_matter.is_checked(path) and path in map(as_typed, files):
                documents.append(path)
            else:
                raise RelayError(
                    f"{path} is neither a top-level entry nor a page that R3 checks.",
                    "Give the path as `relay verify` prints it.",
                )
        new_names, new_patterns = _new_names(edit, names), _new_patterns(edit, documents)
        text = edit.text(layout.MANIFEST) or "{}\n"
        text = _with_added(edit, text, "allowedTopLevel", new_names)
        text = _with_added(edit, text, "docsIgnore", new_patterns)
        edit.write(layout.MANIFEST, text)
    return Allowed(top_level=tuple(new_names), docs=tuple(new_patterns))


def _new_names(edit: Edit, names: list[str]) -> list[str]:
    allowed = edit.manifest.allowed_top_level
    if allowed is None:  # R2 is not checked, and a first name would turn it on.
        return []
    return top_level.not_allowed(list(dict.fromkeys(names)), allowed)


def _new_patterns(edit: Edit, documents: list[str]) -> list[str]:
    is_ignored = globs.matcher(edit.manifest.docs_ignore)
    patterns = []
    for path in dict.fromkeys(documents):
        name = path.removeprefix("docs/")
        if not is_ignored(name):
            patterns.append(globs.for_one_file(name))
    return patterns


def _with_added(edit: Edit, text: str, key: str, values: list[str]) -> str:
    if not values:
        return text
    old_values = edit.manifest.raw.get(key) or []
    return json_text.with_value(text, (key,), [*old_values, *values])
