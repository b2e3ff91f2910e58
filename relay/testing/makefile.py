"""Read a Makefile far enough to tell what a target runs. Nothing here executes it."""

import re
import shlex
from dataclasses import dataclass, field

from relay.state.view import ProjectView
from relay.testing.project_folders import path_in

NAMES = ("GNUmakefile", "makefile", "Makefile")

_VARIABLE = re.compile(r"(?:export\s+)?([\w.-]+)\s*([:?+]?=)\s*(.*)")
_RULE = re.compile(r"([^\s:=#][^:=#]*?)\s*::?(?!=)([^;#]*);?([^#]*)")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_MOST_LEVELS = 5


@dataclass
class _Rule:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


class Makefile:
    """The plain rules and variables of a Makefile. Includes and functions are not followed."""

    def __init__(self, text: str) -> None:
        self._variables = {"MAKE": "make"}
        self._rules: dict[str, _Rule] = {}
        self._exports: list[str] = []
        current: list[_Rule] = []
        for line in re.sub(r"\\\r?\n", " ", text).splitlines():
            if line.startswith("\t"):
                for rule in current:
                    rule.recipe.append(line)
            elif variable := _VARIABLE.match(line):
                self._assign(*variable.groups())
                if line.startswith("export"):
                    self._exports.append(variable[1])
            elif header := _RULE.match(line):
                current = self._add_rules(*header.groups())

    @classmethod
    def in_folder(cls, project: ProjectView, folder: str) -> "Makefile":
        for name in NAMES:
            if text := project.loose_text(path_in(folder, name)):
                return cls(text)
        return cls("")

    @property
    def targets(self) -> list[str]:
        return list(self._rules)

    def has(self, target: str) -> bool:
        return target in self._rules

    def targets_behind(self, target: str) -> list[str]:
        """Return those of a target's prerequisites that are targets themselves."""
        names = self._expanded(" ".join(self._rules[target].prerequisites)).split()
        return list(filter(self.has, names))

    def script_of(self, target: str) -> str:
        """The recipes that making the target runs, those of its prerequisites first."""
        lines = []
        for name in self._exports:
            lines.append(f"export {name}={shlex.quote(self._expanded(self._variables[name]))}")
        self._collect(target, lines, seen=set())
        return "\n".join(lines)

    def _collect(self, target: str, lines: list[str], seen: set[str]) -> None:
        if target in seen:
            return
        seen.add(target)
        rule = self._rules[target]
        prerequisites = self._expanded(" ".join(rule.prerequisites)).split()
        for name in prerequisites:
            if self.has(name):
                self._collect(name, lines, seen)
        for line in rule.recipe:
            line = self._expanded(line).strip().lstrip("@-+")
            line = re.sub(r"\$[<^]", lambda _: " ".join(prerequisites), line)
            lines.append(line.replace("$@", target).replace("$$", "$"))
        # With no recipe, the work is done by pattern rules or an included file.
        if not rule.recipe and not all(map(self.has, prerequisites)):
            lines.append(" ".join(["make-unknown-rules", *prerequisites]))

    def _assign(self, name: str, operator: str, value: str) -> None:
        value = value.partition("#")[0].strip()
        if operator == "+=":
            value = f"{self._variables.get(name, '')} {value}"
        self._variables[name] = value

    def _add_rules(self, targets: str, prerequisites: str, recipe: str) -> list[_Rule]:
        rules = []
        for target in self._expanded(targets).split():
            rule = self._rules.setdefault(target, _Rule())
            rule.prerequisites.append(prerequisites)
            if recipe.strip():
                rule.recipe.append(recipe)
            rules.append(rule)
        return rules

    def _expanded(self, text: str) -> str:
        for _ in range(_MOST_LEVELS):
            # The cut keeps variables that repeat each other from growing without end.
            text = _REFERENCE.sub(self._value_of, text)[:10_000]
        return text

    def _value_of(self, reference: re.Match[str]) -> str:
        return self._variables.get(reference[1], reference[0])
