"""Find the suites of JavaScript packages and workspaces, and the build that must come first."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.survey import TEST_FOLDERS
from relay.state.view import ProjectView
from relay.testing import declared, package_json
from relay.testing.node_workspaces import package_manager, workspace_members
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.steps import may_run_tests, steps_of
from relay.workspace.process import shell_line, shell_words

_BUILDS = re.compile(
    r"\b(build|compile|tsup|tshy|rollup|babel|esbuild|microbundle|unbuild|webpack)\b|\btsc\b(?!.*--noEmit)"
)
_IMPORTED = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']([^"']+)["']""")
_BUILD_FOLDER = re.compile(r"(^|/)(dist|build|out|lib|esm|cjs)(/|$)")
_RUNNER = re.compile(r"\b(jest|vitest|_?mocha|ava|tape?)\b|--test\b")
_NEEDS_MORE_OR_REPEATS = re.compile(r"browser|e2e|bun|deno|edge|cov|ci\b|watch|perf|bench")
_MOST_TESTS_READ = 50


def detect(project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
    packages = folders_with(files, package_json.NAME)
    testable = [folder for folder in packages if _test_script(project, folder)]
    members = workspace_members(project, ".", packages)
    folders = outermost(testable)
    # Jest, Vitest and Bun look for tests in every folder, but other runners stay in their own.
    if "." in folders and not re.search(r"jest|vitest|(--|bun )test$", _script_lines(project, ".")):
        folders += outermost([folder for folder in members if folder in testable])
    for folder in folders:
        manager = package_manager(project, folder)
        command: tuple[str, ...] = (manager, "test")
        # `bun test` is Bun's own runner, whatever the script says.
        if (script := _test_script(project, folder)) != "test" or manager == "bun":
            command = (manager, "run", script)
        build: tuple[str, ...] = ()
        if _siblings_need_a_build(project, files, members, folder):
            build = _workspace_build(project, manager)
        elif _needs_its_own_build(project, files, folder):
            build = _in_folder(folder, manager, "run", _build_script(project, folder))
        runner = "tap" if _runs_tap_files(project, files, folder) else ""
        yield Suite("node", command, runner=runner, cwd=folder, build=build)
        for name in _further_scripts_in_ci(project, folder):
            yield Suite(name, (manager, "run", name), runner="", cwd=folder, build=build)


def _further_scripts_in_ci(project: ProjectView, folder: str) -> list[str]:
    """Those such as `test:integration` that CI runs as well as the main one."""
    in_ci = {" ".join(command.words) for command in declared.in_ci(project, folder)}
    seen = set(_script_lines(project, folder).split("\n"))
    if not seen <= in_ci:
        return []
    names = []
    for name in package_json.scripts_of(project, folder):
        if not name.startswith("test") or _NEEDS_MORE_OR_REPEATS.search(name):
            continue
        lines = set(steps_of(project, ("npm", "run", name), folder).lines)
        if lines <= in_ci and any(map(_RUNNER.search, lines - seen)):
            names.append(name)
            seen |= lines
    return names


def _build_script(project: ProjectView, folder: str) -> str:
    scripts = package_json.scripts_of(project, folder)
    build = scripts.get("build", "")
    # A step that writes the docs changes tracked files, and the tests do not need it.
    if re.search(r"\b(docs?|readme)\b", build):
        for name in scripts:
            if name != "build" and _BUILDS.match(scripts[name]) and name in build.split():
                return name
    return next(
        (name for name in ("build", "compile", "prepare", "prepack") if name in scripts), ""
    )


def _runs_tap_files(project: ProjectView, files: Sequence[str], folder: str) -> bool:
    """tape and node-tap need no program of their own: `node test.js` will do."""
    if not re.search(r"(?m)^(\w+ )?node (?!.*--test\b)", _script_lines(project, folder)):
        return False
    tests = _tests_in(files, folder)[:_MOST_TESTS_READ]
    imported = _IMPORTED.findall("".join(map(project.loose_text, tests)))
    return "tape" in imported or "tap" in imported


def _test_script(project: ProjectView, folder: str) -> str:
    """The name of the script that runs the package's own tests, if it has one."""
    scripts = package_json.scripts_of(project, folder)
    # Where there is a `tests-only`, `test` adds an audit, which depends on the network and the day.
    for name in ("tests-only", "test", "test:unit", "unit"):
        if name not in scripts or "no test specified" in scripts[name]:
            continue
        steps = steps_of(project, ("npm", "run", name), folder)
        for words, line in zip(steps.commands, steps.lines, strict=True):
            is_for_others = package_json.RUNS_WORKSPACES.search(line) or _BUILDS.match(line)
            if may_run_tests(words) and not is_for_others:
                return name
    return ""


def _script_lines(project: ProjectView, folder: str) -> str:
    steps = steps_of(project, ("npm", "run", _test_script(project, folder)), folder)
    return "\n".join(steps.lines)


def _siblings_need_a_build(
    project: ProjectView, files: Sequence[str], members: list[str], folder: str
) -> bool:
    """Whether a package of the workspace is used through files that only a build makes."""
    if not members or _BUILDS.search(_script_lines(project, folder)):
        return False
    used: set[str] = set()
    for user in (".", *members):
        package = package_json.read(project, user)
        for key in ("dependencies", "devDependencies", "peerDependencies"):
            if is_under(user, folder) and isinstance(package.get(key), dict):
                used.update(package[key])
    for member in members:
        is_used = package_json.read(project, member).get("name") in used
        if is_used and _has_built_entry(project, files, member):
            return True
    return False


def _needs_its_own_build(project: ProjectView, files: Sequence[str], folder: str) -> bool:
    """Whether the tests run on what `build` makes, and the `test` script does not build."""
    lines = _script_lines(project, folder)
    if not _build_script(project, folder):
        return False
    if re.search(rf"(?m)^({_BUILDS.pattern})", lines) or _calls_build(project, folder):
        return False
    paths = [path_in(folder, word) for word in lines.split() if word[0] != "-"]
    name = package_json.read(project, folder).get("name")
    for test in _tests_in(files, folder)[:_MOST_TESTS_READ]:
        for target in _IMPORTED.findall(project.loose_text(test)):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(test), target))
            if (target == name or path == folder) and _has_built_entry(project, files, folder):
                return True
            if target.startswith("."):
                paths.append(path)
    return any(_is_built(files, path) for path in paths)


def _calls_build(project: ProjectView, folder: str) -> bool:
    build = steps_of(project, ("npm", "run", _build_script(project, folder)), folder).lines
    return set(build) <= set(_script_lines(project, folder).split("\n"))


def _has_built_entry(project: ProjectView, files: Sequence[str], folder: str) -> bool:
    package = package_json.read(project, folder)
    entries = re.findall(r"[\w./-]+\.[cm]?js\b", str([package.get("main"), package.get("exports")]))
    can_build = bool(_build_script(project, folder) or _build_script(project, "."))
    return can_build and any(_is_built(files, path_in(folder, entry)) for entry in entries)


def _is_built(files: Sequence[str], path: str) -> bool:
    """Whether the path lies in a folder such as dist/, of which git has nothing."""
    path = posixpath.normpath(path)
    if not (match := _BUILD_FOLDER.search(path)):
        return False
    folder = path[: match.end(2)]
    return not any(file.startswith((f"{folder}/", f"{folder}.")) for file in files)


def _tests_in(files: Sequence[str], folder: str) -> list[str]:
    tests = []
    for path in files:
        is_test = re.search(r"\b(test|spec)\b", path) or set(path.split("/")) & set(TEST_FOLDERS)
        if is_test and path.endswith(package_json.SCRIPT_SUFFIXES) and is_under(path, folder):
            tests.append(path)
    return tests


def _workspace_build(project: ProjectView, manager: str) -> tuple[str, ...]:
    if "build" in package_json.scripts_of(project, "."):
        return (manager, "run", "build")
    if manager == "pnpm":
        return ("pnpm", "--recursive", "run", "build")
    if manager == "bun":
        return ("bun", "run", "--filter", "*", "build")
    return ("npm", "run", "build", "--workspaces", "--if-present")


def _in_folder(folder: str, *command: str) -> tuple[str, ...]:
    if folder == ".":
        return command
    return shell_words(f"cd {shell_line([folder])} && {shell_line(command)}")
