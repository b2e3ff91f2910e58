"""`.relay/manifest.json`: the project's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, NamedTuple, TypeVar

from relay.documents import json_text
from relay.errors import RelayError

PATH = ".relay/manifest.json"
VERSION = 1
ENTRY_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
# The table of test frameworks. Each is the module of that name in relay/testing/frameworks/.
RUNNERS = (
    "pytest",
    "node",
    "jest",
    "vitest",
    "go",
    "cargo",
    "command",
)
OWNERSHIP_RULES = ("exclusive", "append_only", "coordinator_only")
RULE_IDS = tuple(f"R{number}" for number in range(1, 14))

# Written by relay-mcp; kept, and of no effect.
_IGNORED = (
    *("preset", "docsPhases", "relayHome", "restructuredAt", "facts", "entryFilesTakeover"),
    *("logBoundary", "structure", "contextBudget", "$schema"),
)

T = TypeVar("T")


@dataclass(frozen=True)
class Suite:
    name: str
    command: tuple[str, ...]
    runner: str = "command"
    cwd: str = "."
    timeout: float = 1800
    report: str = ""


class GateSettings(NamedTuple):
    """`suites` is None when they are to be detected."""

    suites: tuple[Suite, ...] | None = None
    guard: str = "hold"
    isolate: bool = False
    known_failures: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()


class Ownership(NamedTuple):
    path: str
    rule: str


class Manifest(NamedTuple):
    project_name: str
    onboarded_at: datetime | None
    files_before_onboarding: tuple[str, ...]
    done_before_onboarding: tuple[str, ...]
    language: str
    entry_files: tuple[str, ...]
    allowed_top_level: tuple[str, ...] | None
    code_roots: tuple[str, ...]
    docs_roots: tuple[str, ...]
    docs_ignore: tuple[str, ...]
    strict_docs: bool
    protected_paths: tuple[str, ...]
    acceptance_commands: tuple[str, ...]
    auto_commit: bool
    commit_template: str
    worktrees: bool
    install_from: str
    rules: Mapping[str, str]
    gate: GateSettings
    ttl_minutes: float
    claims_remote: str
    ownership: tuple[Ownership, ...]
    coordinator: str
    pull_requests: bool
    default_branch: str
    templates_from: str
    exchange_store: str
    exchange_review: tuple[str, ...]
    unknown_keys: tuple[tuple[str, str], ...]
    raw: Mapping[str, Any]


def parse_manifest(text: str) -> Manifest:
    top = _Section(json_text.loads(text, PATH), "")
    if (version := top.number("version", VERSION)) > VERSION:
        raise RelayError(
            f"{PATH} has format version {version:g}; this relay reads up to {VERSION}.",
            "Upgrade relay.",
        )
    top.known.update(_IGNORED)
    claims, exchange, rules = top.section("claims"), top.section("exchange"), top.section("rules")
    before, worktree = top.section("beforeOnboarding"), top.section("worktree")
    worktree.known.update(worktree.data)
    levels = {rule: rules.choice(rule, ("off", "warn", "error"), "") for rule in RULE_IDS}
    return Manifest(
        project_name=top.get("projectName", ""),
        onboarded_at=_time(top, "onboardedAt"),
        files_before_onboarding=before.strings("files"),
        done_before_onboarding=before.strings("done"),
        language=top.choice("language", ("en", "zh"), ""),
        entry_files=tuple(dict.fromkeys(("AGENTS.md", *top.paths("entryFiles", ENTRY_FILES)))),
        allowed_top_level=top.strings("allowedTopLevel") or None,
        code_roots=top.paths("codeRoots", ("src", "lib", "app")),
        docs_roots=top.paths("docsRoots", ("docs",)),
        docs_ignore=top.strings("docsIgnore"),
        strict_docs=top.get("strictDocs", False),
        protected_paths=top.strings("protectedPaths"),
        acceptance_commands=top.section("acceptance").strings("commands"),
        auto_commit=top.get("autoCommit", True),
        commit_template=top.get("commitMessageTemplate", "{{summary}}"),
        worktrees=worktree.get("enabled", False),
        install_from=top.get("installFrom", ""),
        rules={rule: level for rule, level in levels.items() if level},
        gate=_gate(top.section("gate")),
        ttl_minutes=claims.number("ttlMinutes", 240),
        claims_remote=claims.get("remote", ""),
        ownership=tuple(
            Ownership(one.required("path"), one.choice("rule", OWNERSHIP_RULES, "exclusive"))
            for one in top.sections("ownership")
        ),
        coordinator=top.get("coordinator", ""),
        pull_requests=top.get("pullRequests", False),
        default_branch=top.get("defaultBranch", ""),
        templates_from=top.get("templatesFrom", ""),
        exchange_store=exchange.get("store", ""),
        exchange_review=exchange.strings("review"),
        unknown_keys=tuple(top.unknown()),
        raw=top.data,
    )


def _gate(gate: "_Section") -> GateSettings:
    suites = tuple(_suite(one) for one in gate.sections("suites"))
    return GateSettings(
        suites=suites if "suites" in gate.data else None,
        guard=gate.choice("guard", ("hold", "report"), "hold"),
        isolate=gate.get("isolate", False),
        known_failures=gate.strings("knownFailures"),
        link=gate.paths("link", ()),
        setup=gate.strings("setup"),
    )


def _suite(suite: "_Section") -> Suite:
    if not (command := suite.strings("command")):
        raise suite.wrong("command", 'a list such as ["pytest"]')
    return Suite(
        name=suite.get("name", "tests"),
        command=command,
        runner=suite.choice("runner", RUNNERS, ""),
        cwd=suite.inside("cwd", suite.get("cwd", ".")),
        timeout=suite.number("timeout", 1800),
        report=suite.inside("report", suite.get("report", "")),
    )


def _time(section: "_Section", key: str) -> datetime | None:
    if not (text := section.get(key, "")):
        return None
    try:
        time = datetime.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))
    except ValueError:
        raise section.wrong(key, "a time such as 2026-01-31T09:00:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


@dataclass
class _Section:
    """One JSON object, which remembers the keys it was asked for."""

    data: Any
    prefix: str
    known: set[str] = field(default_factory=set)
    children: "list[_Section]" = field(default_factory=list)

    def __post_init__(self) -> None:
        if not isinstance(self.data, dict):
            raise _wrong(self.prefix.rstrip(".") or "the top level", "an object")

    def get(self, key: str, default: T) -> T:
        self.known.add(key)
        value = self.data.get(key)
        if value is None:
            return default
        if not isinstance(value, type(default)):
            expected = {bool: "true or false", str: "a string", list: "a list", dict: "an object"}
            raise self.wrong(key, expected[type(default)])
        return value

    def required(self, key: str) -> str:
        if not (value := self.get(key, "")):
            raise self.wrong(key, "given")
        return value

    def number(self, key: str, default: float) -> float:
        self.known.add(key)
        value = self.data.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e9:
            raise self.wrong(key, "a positive number")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        if (value := self.get(key, default)) not in (*choices, default):
            raise self.wrong(key, f"one of {', '.join(choices)}")
        return value

    def strings(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        values = self.get(key, list(default))
        if not all(isinstance(value, str) and "\0" not in value for value in values):
            raise self.wrong(key, "a list of strings")
        return tuple(values)

    def paths(self, key: str, default: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.inside(key, path) for path in self.strings(key, default))

    def inside(self, key: str, path: str) -> str:
        if re.search(r"^[/\\]|^\w:|(^|[/\\])(\.\.|\.git)([/\\]|$)|\0", path):
            raise self.wrong(key, "a relative path inside the project")
        return path.removeprefix("./").rstrip("/") or path[:1]

    def section(self, key: str) -> "_Section":
        self.children.append(_Section(self.get(key, {}), f"{self.prefix}{key}."))
        return self.children[-1]

    def sections(self, key: str) -> "list[_Section]":
        items: list[Any] = self.get(key, [])
        found = [_Section(item, f"{self.prefix}{key}[{i}].") for i, item in enumerate(items)]
        self.children += found
        return found

    def unknown(self) -> list[tuple[str, str]]:
        """Each key that nothing asked for, with the nearest one that something did."""
        found = []
        for key in sorted(self.data.keys() - self.known):
            from difflib import get_close_matches

            nearest = get_close_matches(key[:50], self.known, n=1, cutoff=0)[0]
            found.append((self.prefix + key, self.prefix + nearest))
        return found + [pair for child in self.children for pair in child.unknown()]

    def wrong(self, key: str, expected: str) -> RelayError:
        return _wrong(self.prefix + key, expected)


def _wrong(key: str, expected: str) -> RelayError:
    return RelayError(f"In {PATH}, {key} must be {expected}.", f"Correct {key} in {PATH}.")
