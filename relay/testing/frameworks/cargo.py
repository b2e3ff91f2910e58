"""`cargo test`. Stable Rust has no machine-readable report, so this reads libtest's lines."""

import re
from pathlib import Path

from relay.testing.frameworks.base import NoReport, Run, json_lines
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

SUFFIXES: tuple[str, ...] = (".rs",)
SELECTS_FILES = False

_RESULTS = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}
_SECTION = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \((.+)\)|Doc-tests \S+)\r?$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b")
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\)")
_DETAIL = re.compile(r"(?m)^---- (.+) stdout ----\n((?:(?!---- |failures:|stack backtrace).*\n)*)")


def command(run: Run) -> list[str]:
    return _with_options(run, "--no-fail-fast", "--message-format=json-render-diagnostics")


def read(run: Run, output: str) -> list[Outcome]:
    sources = {
        Path(artifact["executable"]).name: artifact["target"]["src_path"]
        for artifact in json_lines(output)
        if artifact.get("executable")
    }
    _, *parts = _SECTION.split(output)
    if not parts:
        raise NoReport("did not compile, or ran no tests")
    tests = []
    for named, executable, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if re.search(r"(?m)^running \d", text) and "\ntest result: " not in text:
            raise NoReport(f"exited in the middle of {named or 'its doc tests'}")
        details = dict(_DETAIL.findall(text))
        source = run.folder / str(sources.get(Path(executable or "").name, named or ""))
        for name, result in _TEST.findall(text):
            detail = details.get(name, "").strip()[:1500]
            if doc := _DOC_TEST.match(name):
                # Without its line number, which every edit above it changes.
                file, name = run.folder / doc[1], f"doc {doc[2]}".strip()
            else:
                file = _module_file(source, name)
            tests.append(Outcome(run.relative(file), name, _RESULTS[result], detail))
    return tests


def listing(run: Run) -> list[str]:
    command = _with_options(run)
    return [*command, *([] if "--" in command else ["--"]), "--list"]


def count(output: str) -> tuple[int, str]:
    return len(re.findall(r"(?m): test\r?$", output)), "test"


def _with_options(run: Run, *options: str) -> list[str]:
    run.env.update(CARGO_TERM_COLOR="never", CARGO_TERM_QUIET="false")
    command = [word for word in run.suite.command if word not in ("-q", "--quiet", *options)]
    split = command.index("--") if "--" in command else len(command)
    return [*command[:split], *options, *command[split:]]


def _module_file(crate_root: Path, name: str) -> Path:
    modules = name.split("::")[:-1]
    for depth in range(len(modules), 0, -1):
        module = crate_root.parent.joinpath(*modules[:depth])
        for candidate in (module.with_name(f"{module.name}.rs"), module / "mod.rs"):
            if candidate.exists():
                return candidate
    return crate_root
