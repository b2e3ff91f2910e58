"""AGENTS.md and its siblings: a generated part, then text that belongs to the project."""

import hashlib
import re
from dataclasses import dataclass

from relay.documents.markdown import newline_of

MARKER = "<!-- relay:generated"
RULES_START = "<!-- relay:user-rules-start"
RULES_END = "<!-- relay:user-rules-end"

_UNENDED = " (the text above had no final line end)"
_RULES_START = re.compile(rf"^{RULES_START}[^\n]*\n?", re.MULTILINE)
_RULES_END = re.compile(rf"^{RULES_END}[^\n]*\n?", re.MULTILINE)


@dataclass(frozen=True)
class EntryFile:
    """The marker carries two hashes: of the generated text, and of the project's part in it."""

    marker: str
    generated: str
    kept: str

    @classmethod
    def parse(cls, text: str) -> "EntryFile | None":
        if not text.startswith(MARKER):
            return None
        marker, _, rest = text.partition("\n")
        region = _RULES_START.search(rest)
        split = region.start() if region else len(rest)
        return cls(marker.rstrip(), _normalised(rest[:split]), rest[split:])

    @classmethod
    def generate(cls, generated: str, inputs: str, kept: str) -> "EntryFile":
        generated = _normalised(generated)
        hashes = f"text={_hash(generated)} inputs={_hash(inputs)}"
        return cls(f"{MARKER} {hashes} (written by `relay sync`; do not edit) -->", generated, kept)

    @property
    def is_untouched(self) -> bool:
        """Whether the generated part is as some version of relay wrote it."""
        return self._hash_named("text") == _hash(self.generated)

    @property
    def is_legacy(self) -> bool:
        return self._hash_named("text") is None

    @property
    def user_text(self) -> str:
        """The project's rules and whatever follows them, without relay's markers."""
        rest = _RULES_START.sub("", self.kept, count=1)
        ends = list(_RULES_END.finditer(rest))
        if not ends:
            return rest
        rules, appended = rest[: ends[-1].start()], rest[ends[-1].end() :]
        if _UNENDED in ends[-1][0] and not appended:
            rules = rules.removesuffix(newline_of(rules))
        return rules + appended

    def has_same_inputs(self, other: "EntryFile") -> bool:
        return self._hash_named("inputs") == other._hash_named("inputs")

    def text(self, newline: str) -> str:
        return f"{self.marker}\n{self.generated}".replace("\n", newline) + self.kept

    def _hash_named(self, name: str) -> str | None:
        found = re.search(rf" {name}=([0-9a-f]+)", self.marker)
        return found[1] if found else None


def user_region(rules: str = "") -> str:
    """Markers around the project's own text."""
    newline = newline_of(rules)
    ending = _UNENDED if rules and not rules.endswith("\n") else ""
    rules += newline if ending else ""
    start = f"{RULES_START} (the project's own rules; relay never changes them) -->"
    return f"{start}{newline}{rules}{RULES_END}{ending} -->{newline}"


def _normalised(generated: str) -> str:
    return "\n".join(line.rstrip() for line in generated.strip().split("\n")) + "\n\n"


def _hash(text: str) -> str:
    # Blank lines do not count: Markdown formatters add and remove them.
    return hashlib.sha256(re.sub(r"\n+", "\n", text).encode()).hexdigest()[:12]
