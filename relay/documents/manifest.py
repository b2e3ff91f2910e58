"""`.relay/manifest.json`: the project's settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import Any, NamedTuple, TypeVar

from relay.documents import json_text
from relay.errors import RelayError

PATH = ".relay/manifest.json"
VERSION = 1
LANGUAGES = ("en", "zh")
ENTRY_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
# The table of test frameworks. Each is the module of that name in relay/testing/frameworks/.
RUNNERS = (
    "pytest",
    "unittest",
    "node",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "tap",
    "bun",
    "go",
    "cargo",
    "rspec",
    "minitest",
    "testunit",
    "phpunit",
    "ctest",
    "maven",
    "gradle",
    "command",
)
OWNERSHIP_RULES = ("exclusive", "append_only", "coordinator_only")
RULE_IDS = tuple(f"R{number}" for number in range(1, 14))

# Written by relay-mcp; kept, and of no effect.
_IGNORED = (
    "preset",
    "docsPhases",
    "relayHome",
    "restructuredAt",
    "facts",
    "entryFilesTakeover",
    "logBoundary",
    "structure",
    "contextBudget",
    "$schema",
)
_TYPE_NAMES = {bool: "true or false", str: "a string", list: "a list", dict: "an object"}
# An absolute path, a Windows drive, a `..` or `.git` part, or a NUL.
_LEAVES_PROJECT = re.compile(r"^[/\\]|^\w:|(^|[/\\])(\.\.|\.git)([/\\]|$)|\0")

T = TypeVar("T")


@dataclass(frozen=True)
class Suite:
    """A command that runs some of the project's tests, in the folder `cwd`.

    `runner` is one of RUNNERS, or empty while it is still to be told from the command.
    `report` is a glob for the JUnit XML that the command writes. `build` is run first, at the top
    of the project, and `env` holds `NAME=value` settings. `detected` says that relay chose it.

    A check with `files` is given the names of the files that match all of those regular
    expressions, and none in `exclude`.
    """

    name: str
    command: tuple[str, ...]
    runner: str = "command"
    cwd: str = "."
    timeout: float = 1800
    report: str = ""
    build: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    detected: bool = False
    files: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class GateSettings(NamedTuple):
    """The manifest's `gate` section. `suites` is None when they are to be detected."""

    suites: tuple[Suite, ...] | None = None
    guard: str = "hold"
    isolate: bool = False
    known_failures: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    # Linters, type checkers and format checks, which are judged by their exit code.
    checks: tuple[Suite, ...] = ()
    proof: str = "report"
    # 0 stands for the suites' own time.
    proof_seconds: float = 0


class RunSettings(NamedTuple):
    """The manifest's `run` section, which the flags of `relay run` override. 0 is no cap."""

    agents: tuple[str, ...]
    reviewers: tuple[str, ...]
    jobs: int
    attempts: int
    timeout_minutes: float
    idle_minutes: float
    # The first wait for a tool that does not say when it will work again.
    retry_minutes: float
    max_tasks: int
    max_tokens: int
    max_cost: float
    # Shell commands that agents may run, beside the tests and relay.
    allow: tuple[str, ...]
    # For each tool's name, what to add to its command.
    arguments: Mapping[str, tuple[str, ...]]


class Ownership(NamedTuple):
    """Who may change the files that match `path`. `rule` is one of OWNERSHIP_RULES."""

    path: str
    rule: str


class Manifest(NamedTuple):
    """The validated settings, with defaults filled in. docs/files.md describes each.

    `unknown_keys` pairs each key that relay does not know with the nearest that it does.
    `raw` is the JSON as it was written.
    """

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
    worktree_setup: tuple[str, ...]
    worktree_teardown: tuple[str, ...]
    install_from: str
    rules: Mapping[str, str]
    gate: GateSettings
    run: RunSettings
    ttl_minutes: float
    claims_remote: str
    ownership: tuple[Ownership, ...]
    coordinator: str
    pull_requests: bool
    forge: str
    default_branch: str
    templates_from: str
    exchange_store: str
    exchange_review: tuple[str, ...]
    unknown_keys: tuple[tuple[str, str], ...]
    raw: Mapping[str, Any]

    @property
    def remote(self) -> str:
        """The remote that has the team's claims and pull requests, by its name or its URL."""
        return self.claims_remote or "origin"


def parse_manifest(text: str) -> Manifest:
    top = _Section(json_text.loads(text, PATH), "")
    version = top.number("version", VERSION)
    if version > VERSION:
        raise RelayError(
            f"{PATH} has format version {version:g}; this relay reads up to {VERSION}.",
            "Upgrade relay.",
        )
    top.known.update(_IGNORED)
    claims = top.section("claims")
    exchange = top.section("exchange")
    rules = top.section("rules")
    before = top.section("beforeOnboarding")
    worktree = top.section("worktree")
    worktree.known.update(worktree.data)  # relay-mcp wrote others, which are ignored.
    rule_levels = _rule_levels(rules)
    return Manifest(
        project_name=top.get("projectName", ""),
        onboarded_at=_time(top, "onboardedAt"),
        files_before_onboarding=before.strings("files"),
        done_before_onboarding=before.strings("done"),
        language=top.choice("language", LANGUAGES, ""),
        entry_files=_entry_files(top),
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
        worktree_setup=worktree.command("setup"),
        worktree_teardown=worktree.command("teardown"),
        install_from=top.get("installFrom", ""),
        rules=rule_levels,
        gate=_gate(top.section("gate")),
        run=_run(top.section("run")),
        ttl_minutes=claims.number("ttlMinutes", 240),
        claims_remote=claims.get("remote", ""),
        ownership=tuple(_ownership(section) for section in top.sections("ownership")),
        coordinator=top.get("coordinator", ""),
        pull_requests=top.get("pullRequests", False),
        forge=top.choice("forge", ("github", "gitea"), ""),
        default_branch=top.get("defaultBranch", ""),
        templates_from=top.get("templatesFrom", ""),
        exchange_store=exchange.get("store", ""),
        exchange_review=exchange.strings("review"),
        # Last, since a key becomes known by being read.
        unknown_keys=tuple(top.unknown()),
        raw=top.data,
    )


def _rule_levels(rules: "_Section") -> dict[str, str]:
    levels = {}
    for rule in RULE_IDS:
        if level := rules.choice(rule, ("off", "warn", "error"), ""):
            levels[rule] = level
    return levels


def _entry_files(top: "_Section") -> tuple[str, ...]:
    """AGENTS.md and then those that are listed, each once."""
    names = ("AGENTS.md", *top.paths("entryFiles", ENTRY_FILES))
    return tuple(dict.fromkeys(names))


def _ownership(section: "_Section") -> Ownership:
    return Ownership(
        path=section.required("path"), rule=section.choice("rule", OWNERSHIP_RULES, "exclusive")
    )


def _gate(gate: "_Section") -> GateSettings:
    suites = tuple(_suite(section) for section in gate.sections("suites"))
    return GateSettings(
        suites=suites if "suites" in gate.data else None,
        guard=gate.choice("guard", ("hold", "report"), "hold"),
        isolate=gate.get("isolate", False),
        known_failures=gate.strings("knownFailures"),
        link=gate.paths("link", ()),
        setup=gate.strings("setup"),
        checks=tuple(_check(section) for section in gate.sections("checks")),
        proof=gate.choice("proof", ("off", "report", "require"), "report"),
        proof_seconds=gate.number("proofSeconds", 0),
    )


def _run(run: "_Section") -> RunSettings:
    arguments = run.section("arguments")
    return RunSettings(
        agents=run.strings("agents"),
        reviewers=run.strings("reviewers"),
        jobs=run.count("jobs", 1),
        attempts=run.count("attempts", 3),
        timeout_minutes=run.number("timeoutMinutes", 60),
        idle_minutes=run.number("idleMinutes", 15),
        retry_minutes=run.number("retryMinutes", 5),
        max_tasks=run.count("maxTasks", 0),
        max_tokens=run.count("maxTokens", 0),
        max_cost=run.number("maxCost", 0),
        allow=run.strings("allow"),
        arguments={name: arguments.strings(name) for name in arguments.data},
    )


def _suite(suite: "_Section") -> Suite:
    command = suite.strings("command")
    if not command:
        raise suite.wrong("command", 'a list such as ["pytest"]')
    if not all(re.match(r"\w+=", setting) for setting in suite.strings("env")):
        raise suite.wrong("env", 'a list such as ["APP_ENV=test"]')
    return Suite(
        name=suite.get("name", "tests"),
        command=command,
        runner=suite.choice("runner", RUNNERS, ""),
        cwd=suite.inside("cwd", suite.get("cwd", ".")),
        timeout=suite.number("timeout", 1800),
        report=suite.inside("report", suite.get("report", "")),
        build=suite.strings("build"),
        env=suite.strings("env"),
        detected=suite.get("detected", False),
    )


def _check(check: "_Section") -> Suite:
    for key in ("files", "exclude"):
        try:
            list(map(re.compile, check.strings(key)))
        except re.error:
            raise check.wrong(key, "a list of regular expressions") from None
    return replace(_suite(check), files=check.strings("files"), exclude=check.strings("exclude"))


def _time(section: "_Section", key: str) -> datetime | None:
    text = section.get(key, "")
    if not text:
        return None
    # Python 3.10 reads neither a "Z" nor every fraction of a second.
    text = re.sub(r"\.\d+", "", text).replace("Z", "+00:00")
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise section.wrong(key, "a time such as 2026-01-31T09:00:00Z") from None
    if time.tzinfo is None:
        return time.replace(tzinfo=timezone.utc)
    return time


class _Section:
    """One JSON object of the manifest, whose values are validated as they are read.

    It remembers the keys that it was asked for, so that the others can be reported as unknown.
    `prefix` is its place in the manifest, such as "gate.suites[0].".
    """

    def __init__(self, data: Any, prefix: str) -> None:
        if not isinstance(data, dict):
            raise _wrong(prefix.rstrip(".") or "the top level", "an object")
        self.data: Any = data
        self.prefix = prefix
        self.known: set[str] = set()
        self.children: list[_Section] = []

    def get(self, key: str, default: T) -> T:
        self.known.add(key)
        value = self.data.get(key)
        if value is None:
            return default
        if not isinstance(value, type(default)):
            raise self.wrong(key, _TYPE_NAMES[type(default)])
        return value

    def required(self, key: str) -> str:
        value = self.get(key, "")
        if not value:
            raise self.wrong(key, "given")
        return value

    def number(self, key: str, default: float) -> float:
        self.known.add(key)
        if key not in self.data:
            return default
        value: float = self.data[key]
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not is_number or not 0 < value < 1e9:
            raise self.wrong(key, "a positive number")
        return value

    def count(self, key: str, default: int) -> int:
        value = self.number(key, default)
        if value != int(value):
            raise self.wrong(key, "a whole number")
        return int(value)

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        value = self.get(key, default)
        if value != default and value not in choices:
            raise self.wrong(key, f"one of {', '.join(choices)}")
        return value

    def strings(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        values = self.get(key, list(default))
        if not all(isinstance(value, str) and "\0" not in value for value in values):
            raise self.wrong(key, "a list of strings")
        return tuple(values)

    def command(self, key: str) -> tuple[str, ...]:
        """A program with its arguments, as a list; or shell lines, as a string or a list."""
        value = self.data.get(key)
        words = (value,) if isinstance(value, str) and "\0" not in value else self.strings(key)
        if isinstance(value, str) or (words and " " in words[0]):
            return ("sh", "-ec", "\n".join(words))
        return words

    def paths(self, key: str, default: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.inside(key, path) for path in self.strings(key, default))

    def inside(self, key: str, path: str) -> str:
        """A path in its plain form, provided that it stays inside the project."""
        if _LEAVES_PROJECT.search(path):
            raise self.wrong(key, "a relative path inside the project")
        if not path:
            return ""
        return path.removeprefix("./").rstrip("/") or "."

    def section(self, key: str) -> "_Section":
        child = _Section(self.get(key, {}), f"{self.prefix}{key}.")
        self.children.append(child)
        return child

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
        for child in self.children:
            found += child.unknown()
        return found

    def wrong(self, key: str, expected: str) -> RelayError:
        return _wrong(self.prefix + key, expected)


def _wrong(key: str, expected: str) -> RelayError:
    return RelayError(f"In {PATH}, {key} must be {expected}.", f"Correct {key} in {PATH}.")
