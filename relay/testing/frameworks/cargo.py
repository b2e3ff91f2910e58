"""`cargo test`. Stable Rust has no machine-readable report, so this reads libtest's lines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared, rust_source
from relay.testing.frameworks.base import DETAIL_LIMIT, Framework, NoReport, Run
from relay.testing.launches import json_lines
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult

_RESULTS: dict[str, TestResult] = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}
_SECTION = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \((.+)\)|Doc-tests \S+)\r?$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_DOC_TEST = re.compile(r"(?P<file>\S+) - (?P<item>.*?) ?\(line \d+\)")
_WITHOUT_FEATURES = r"cargo test( -v| --verbose| --workspace| --locked)* --no-default-features"
_DETAIL = re.compile(r"(?m)^---- (.+) stdout ----\n((?:(?!---- |failures:|stack backtrace).*\n)*)")


class Cargo(Framework):
    """Rust's built-in tests, most of which lie inside the source files."""

    COMMAND_PATTERN = r"^cargo test\b"
    NEEDS_ARGUMENTS = True
    RUNS_WITHOUT_TESTS = True
    SUPPORT_NAMES = ("tests.rs", "*_tests.rs", "*.stderr")
    SETTINGS_PATH_PATTERN = r"(.*/)?\.cargo/config"
    INLINE_TEST_SUFFIXES = (".rs",)
    TEST_LIST_INPUTS = (".rs", "Cargo.toml")
    SUFFIXES = (".rs",)

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        for folder in outermost(folders_with(files, "Cargo.toml")):
            in_ci = _lines_in_ci(project, folder)
            command: tuple[str, ...] = ("cargo", "test", "--workspace")
            has_defaults = "default-members" in project.loose_text(path_in(folder, "Cargo.toml"))
            if has_defaults and not any(
                re.search(r"--(workspace|all)( |$)", line) for line in in_ci
            ):
                command = ("cargo", "test")
            yield Suite("rust", (*command, *_most_features(in_ci)), runner="cargo", cwd=folder)
            # Code for the lack of a feature is compiled only without it.
            if any(re.fullmatch(_WITHOUT_FEATURES, line) for line in in_ci):
                without = (*command, "--no-default-features")
                yield Suite("rust-without-features", without, runner="cargo", cwd=folder)

    def is_test_only(self, project: ProjectView, path: str) -> bool:
        return path.endswith(".rs") and rust_source.is_test_module(project.loose_text, path)

    def is_mixed_source(self, path: str) -> bool:
        # Each file directly in a crate's tests/ is a program of its own, and is restored whole.
        folders = path.split("/")[:-1]
        return path.endswith(".rs") and ("src" in folders or "tests" not in folders)

    def restore_text(self, old: str, new: str) -> str:
        return rust_source.with_tests_of(old, new)

    def defines_inline_test(self, source: bytes, test: Outcome) -> bool:
        function = test.name.rpartition("::")[2]
        return f"fn {function}(".encode() in source

    def command(self, run: Run) -> list[str]:
        return _with_options(run, "--no-fail-fast", "--message-format=json-render-diagnostics")

    def read(self, run: Run, output: str) -> list[Outcome]:
        crate_roots = _crate_roots(output)
        # Each heading splits off three parts: its two groups, and the text below it.
        _, *parts = _SECTION.split(output)
        if not parts:
            raise NoReport("did not compile, or ran no tests")
        tests: list[Outcome] = []
        for target, executable, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if re.search(r"(?m)^running \d", text) and "\ntest result: " not in text:
                raise NoReport(f"exited in the middle of {target or 'its doc tests'}")
            crate_root = crate_roots.get(Path(executable or "").name, target or "")
            tests += _read_section(run, run.folder / str(crate_root), text)
        return tests

    def listing(self, run: Run) -> list[str]:
        command = _with_options(run)
        if "--" not in command:
            command.append("--")
        return [*command, "--list"]

    def count(self, output: str) -> tuple[int, str]:
        return len(re.findall(r"(?m): test\r?$", output)), "test"


FRAMEWORK = Cargo()


def _lines_in_ci(project: ProjectView, folder: str) -> list[str]:
    """The commands with which CI tests the whole crate or workspace."""
    lines = []
    for command in declared.in_ci(project, folder):
        line = " ".join(command.words)
        if line.startswith("cargo test") and not re.search(r" (-p|--package|--manifest)", line):
            lines.append(line)
    return lines


def _most_features(lines: list[str]) -> list[str]:
    """A feature's code is not even compiled unless it is asked for."""
    if any("--all-features" in line for line in lines):
        return ["--all-features"]
    # Not all of them together, since features can exclude each other.
    most = ""
    for line in lines:
        features = re.search(r"--features[= ]([\w,/-]+)( |$)", line)
        if features and "--no-default-features" not in line:
            most = max(most, features[1], key=lambda names: len(names and names.split(",")))
    if most:
        return [f"--features={most}"]
    return []


def _with_options(run: Run, *options: str) -> list[str]:
    """The suite's command with options for cargo itself, which go before any `--`."""
    # In quiet mode libtest prints a dot for each test, and no names.
    run.env.update(CARGO_TERM_COLOR="never", CARGO_TERM_QUIET="false")
    # Cargo judges freshness by time, so checkouts that share a target run each other's builds.
    if run.is_in_second_checkout:
        run.env["CARGO_TARGET_DIR"] = str(run.folder / "target")
    command = [word for word in run.suite.command if word not in ("-q", "--quiet", *options)]
    if "--" not in command:
        return [*command, *options]
    separator = command.index("--")
    return [*command[:separator], *options, *command[separator:]]


def _crate_roots(output: str) -> dict[str, str]:
    """The root source file of each test executable, from cargo's build messages."""
    roots = {}
    for message in json_lines(output):
        if executable := message.get("executable"):
            roots[Path(executable).name] = message["target"]["src_path"]
    return roots


def _read_section(run: Run, crate_root: Path, text: str) -> Iterator[Outcome]:
    details = dict(_DETAIL.findall(text))
    for name, result in _TEST.findall(text):
        detail = details.get(name, "").strip()[:DETAIL_LIMIT]
        if doc_test := _DOC_TEST.match(name):
            file = run.folder / doc_test["file"]
            # Without its line number, which every edit above it changes.
            name = f"doc {doc_test['item']}".strip()
        else:
            file = _module_file(crate_root, name)
        yield Outcome(file=run.relative(file), name=name, result=_RESULTS[result], detail=detail)


def _module_file(crate_root: Path, test_name: str) -> Path:
    """The file of the innermost module in a name like `a::b::test` that has one of its own."""
    modules = test_name.split("::")[:-1]
    for depth in range(len(modules), 0, -1):
        module = crate_root.parent.joinpath(*modules[:depth])
        for candidate in (module.with_name(f"{module.name}.rs"), module / "mod.rs"):
            if candidate.exists():
                return candidate
    return crate_root
