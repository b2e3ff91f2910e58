"""AGENTS.md and its siblings: a generated part, then text that belongs to the project."""

import hashlib
import re
from dataclasses import dataclass

from relay.documents.markdown import Markdown, newline_of

MARKER = "<!-- relay:generated"
RULES_START = "<!-- relay:user-rules-start"
RULES_END = "<!-- relay:user-rules-end"

# Put in the end marker when relay had to add a line end, so that it can be taken out again.
_NO_LINE_END_NOTE = " (the text above had no final line end)"
# Put in the end marker when relay parted the text from the markers, as Prettier would.
_PADDED_NOTE = " (relay added a blank line at each end)"
# The rules that relay's part breaks, or that it would make the project's own text break: the first
# heading and repeated ones, line length, and styles that must be the same throughout a file.
_MARKDOWNLINT_OFF = (
    "<!-- markdownlint-disable-file MD001 MD003 MD004 MD013 MD024 MD025 MD029 MD030 MD041 MD043 "
    "MD044 -->"
)
_MARKER_LINE = re.compile(rf"^{MARKER}", re.MULTILINE)
_RULES_START = re.compile(rf"^{RULES_START}[^\n]*\n?", re.MULTILINE)
_RULES_END = re.compile(rf"^{RULES_END}[^\n]*\n?", re.MULTILINE)


@dataclass(frozen=True)
class EntryFile:
    """An entry file in its three parts: the marker line, relay's text, and the project's own.

    The marker carries two hashes. `text` is of the generated part, and shows whether someone edited
    it. `inputs` is of what the project contributed to that part, and shows whether it is outdated.
    `above` is what another tool, or a person, has put before the marker.
    """

    marker: str
    generated: str
    kept: str
    above: str = ""

    @classmethod
    def parse(cls, text: str) -> "EntryFile | None":
        """Return a file's parts, or None if relay did not generate it."""
        start = _start_of_marker(text)
        if start is None:
            return None
        marker, _, rest = text[start:].partition("\n")
        generated, kept = rest, ""
        if rules_start := _RULES_START.search(rest):
            generated, kept = rest[: rules_start.start()], rest[rules_start.start() :]
        return cls(
            marker=marker.rstrip(), generated=_normalised(generated), kept=kept, above=text[:start]
        )

    @classmethod
    def generate(cls, generated: str, inputs: str, kept: str, above: str = "") -> "EntryFile":
        generated = _normalised(generated)
        hashes = f"text={_hash(generated)} inputs={_hash(inputs)}"
        marker = f"{MARKER} {hashes} (written by `relay sync`; do not edit) -->"
        return cls(marker=marker, generated=generated, kept=kept, above=above)

    @property
    def marker_line(self) -> int:
        return self.above.count("\n") + 1

    @property
    def is_untouched(self) -> bool:
        """Whether the generated part is as some version of relay wrote it."""
        return self._hash_named("text") == _hash(self.generated)

    @property
    def is_legacy(self) -> bool:
        """Whether the marker has no hash, so that edits cannot be detected."""
        return self._hash_named("text") is None

    @property
    def user_text(self) -> str:
        """All but the generated part, without relay's markers."""
        text = _RULES_START.sub("", self.kept, count=1)
        end_markers = list(_RULES_END.finditer(text))
        if not end_markers:
            return self.above + text
        # The last one is relay's. The rules themselves may quote a marker.
        end_marker = end_markers[-1]
        rules = text[: end_marker.start()]
        appended = text[end_marker.end() :]
        if _PADDED_NOTE in end_marker[0]:
            rules = _without_padding(rules)
        if _NO_LINE_END_NOTE in end_marker[0] and not appended:
            rules = rules.removesuffix(newline_of(rules))
        return self.above + rules + appended

    def reads_like(self, other: "EntryFile") -> bool:
        """Whether they have one marker and the same words, however a formatter laid them out."""
        same_words = _without_layout(self.generated) == _without_layout(other.generated)
        return same_words and self.marker == other.marker

    def has_same_inputs(self, other: "EntryFile") -> bool:
        return self._hash_named("inputs") == other._hash_named("inputs")

    def text(self, newline: str) -> str:
        own_part = f"{self.marker}\n\n{self.generated}".replace("\n", newline)
        return self.above + own_part + self.kept

    def _hash_named(self, name: str) -> str | None:
        found = re.search(rf" {name}=([0-9a-f]+)", self.marker)
        return found[1] if found else None


def user_region(rules: str = "") -> str:
    """The project's own text, between relay's markers."""
    newline = newline_of(rules)
    note = ""
    if rules and not rules.endswith("\n"):
        rules += newline
        note = _NO_LINE_END_NOTE
    if rules:
        rules = newline + rules + newline
        note += _PADDED_NOTE
    start_marker = f"{RULES_START} (the project's own rules; relay never changes them) -->"
    start_marker += f" {_MARKDOWNLINT_OFF}"
    end_marker = f"{RULES_END}{note} -->"
    return start_marker + newline + rules + end_marker + newline


def _start_of_marker(text: str) -> int | None:
    if text.startswith(MARKER):
        return 0
    for marker in Markdown(text).matches(_MARKER_LINE):
        # With nothing to end the generated part, this is the user's text, which quotes a marker.
        if _RULES_START.search(text, marker.end()):
            return marker.start()
    return None


def _without_layout(markdown: str) -> str:
    """Return a text's words without its layout.

    Formatters rewrap lines, and choose their own bullets and list numbers.
    """
    return "".join(re.sub(r"(?m)^ *([-*+]|\d+[.)]) ", "- ", markdown).split())


def _without_padding(rules: str) -> str:
    """Take a blank line off each end, unless someone has already."""
    rules = re.sub(r"\A\r?\n", "", rules)
    return re.sub(r"(?<=\n)\r?\n\Z", "", rules)


def _normalised(generated: str) -> str:
    return "\n".join(line.rstrip() for line in generated.strip().split("\n")) + "\n\n"


def _hash(text: str) -> str:
    # Blank lines do not count: Markdown formatters add and remove them.
    return hashlib.sha256(re.sub(r"\n+", "\n", text).encode()).hexdigest()[:12]
