"""The commands that a project says its tests are run with: in tox, and in CI."""

import configparser
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from relay.state.view import ProjectView
from relay.testing.project_folders import path_in
from relay.testing.shell_words import Words, commands_in, variables_set_by, without_prefix
from relay.testing.steps import steps_of

# Stands for a value that only tox or the CI service knows.
UNKNOWN = "$UNKNOWN"
# They tune reports, installs and warnings, or they are a CI service's secrets.
_NOT_FOR_THE_TESTS = re.compile(
    r"COV|PIP_|UV_|TOX|COLOR|PYTHON(?!PATH)|PYTEST_ADDOPTS|^(PATH|CI)=|TOKEN|SECRET|PASS|KEY|URL"
)


@dataclass(frozen=True)
class Declared:
    """A command, and the `NAME=value` settings that it is run with."""

    words: Words
    env: Words = ()


def in_script(project: ProjectView, folder: str, script: str, env: Words = ()) -> list[Declared]:
    return _with_settings(steps_of(project, ("sh", "-c", script), folder).commands, env)


def as_written(script: str) -> list[Declared]:
    """Like `in_script`, but without following the scripts that it calls."""
    return _with_settings(commands_in(script), ())


def _with_settings(steps: Sequence[Words], env: Words) -> list[Declared]:
    commands = []
    for words in steps:
        if words[0] == "export":
            env += words[1:]
        elif program := without_prefix(words):
            commands.append(Declared(program, _usable((*env, *variables_set_by(words)))))
    return commands


def in_tox(project: ProjectView, folder: str) -> list[Declared]:
    """The commands of tox's default environment."""
    tox = toml_table(project, path_in(folder, "tox.toml"))
    tox = tox or toml_table(project, path_in(folder, "pyproject.toml"), "tool", "tox")
    if isinstance(base := tox.get("env_run_base"), dict):
        script, env = _from_tox_toml(base)
    else:
        ini = tox.get("legacy_tox_ini") or project.loose_text(path_in(folder, "tox.ini"))
        script, env = _from_tox_ini(ini or project.loose_text(path_in(folder, "setup.cfg")))
    return in_script(project, folder, _substituted(script), tuple(map(_substituted, env)))


def in_ci(project: ProjectView, folder: str, *, special_too: bool = False) -> list[Declared]:
    """The commands that GitHub, GitLab or Travis run in a folder.

    A special one has a condition, or needs more than a developer's machine has.
    """
    commands: list[Declared] = []
    for path in project.names_in(".github/workflows"):
        for job in _tables(yaml_table(project, path).get("jobs")):
            commands += _in_github_job(project, folder, job, special_too)
    if folder == ".":
        for job in (
            yaml_table(project, ".travis.yml"),
            *_tables(yaml_table(project, ".gitlab-ci.yml")),
        ):
            commands += in_script(project, folder, "\n".join(map(str, _listed(job.get("script")))))
    return commands


def in_make_or_ci(project: ProjectView, folder: str, *program: str) -> list[Declared]:
    """The commands that begin with some words: those of `make test`, or else those of CI."""
    for commands in (in_script(project, folder, "make test"), in_ci(project, folder)):
        if matching := [
            command for command in commands if command.words[: len(program)] == program
        ]:
            return matching
    return []


def toml_table(project: ProjectView, path: str, *keys: str) -> dict[str, Any]:
    """A table of a TOML file; empty if there is none that can be read."""
    text = project.loose_text(path)
    # Parsing is slow, and most files lack the table.
    if not text or not all(key in text for key in keys):
        return {}
    import tomlkit

    try:
        return _table_at(tomlkit.parse(text).unwrap(), *keys)
    except ValueError:
        return {}


def _from_tox_toml(base: dict[str, Any]) -> tuple[str, Words]:
    import shlex

    lines = []
    for command in _listed(base.get("commands")):
        words = []
        for word in _listed(command):
            # A table stands for the user's own arguments, and may have a default.
            if isinstance(word, dict):
                words += _listed(word.get("default"))
            else:
                words.append(word)
        lines.append(shlex.join(map(str, words)))
    return "\n".join(lines), _assignments(base.get("set_env"))


def _from_tox_ini(text: str) -> tuple[str, Words]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return "", ()
    if not parser.has_section("testenv"):
        return "", ()
    section = parser["testenv"]
    if "changedir" in section or "change_dir" in section:
        return "", ()
    env = []
    for line in section.get("setenv", section.get("set_env", "")).splitlines():
        if assignment := re.fullmatch(r"(\w+)\s*=\s*(.*)", line):
            env.append(f"{assignment[1]}={assignment[2]}")
    commands = section.get("commands", "").replace("\\\n", " ")
    # A line such as `py311: pytest` or `docs: sphinx-build` holds for some environments only.
    commands = re.sub(r"(?m)^(!|py|test|unit|cov|django)[\w!,{}.-]*:\s", "", commands)
    return re.sub(r"(?m)^[\w!,{}.-]+:\s.*", "", commands), tuple(env)


def _substituted(text: str) -> str:
    """With the values that tox would put in, as far as they are the same everywhere."""
    text = re.sub(r"\{(toxinidir|tox_root)\}", ".", text)
    text = re.sub(r"\{env_?python\}", "python", text)
    text = re.sub(r"\{env_?bin_?dir\}(/|\{/\})|\{posargs\}|\[\]", "", text).replace("{/}", "/")
    text = re.sub(r"\{(?:posargs|env:\w+):([^{}]*)\}", r"\1", text)
    while (replaced := re.sub(r"\{[^{}]*\}", UNKNOWN, text)) != text:
        text = replaced
    return text


def _in_github_job(
    project: ProjectView, folder: str, job: dict[str, Any], special_too: bool
) -> Iterator[Declared]:
    is_special = (
        job.get("services") or job.get("continue-on-error") is True or "nightly" in str(job)
    )
    if is_special and not special_too:
        return
    default_folder = _table_at(job, "defaults", "run").get("working-directory", ".")
    for step in _tables(job.get("steps")):
        if _table_at(step, "with").get("repository"):
            return  # What follows tests another project.
        step_folder = posixpath.normpath(str(step.get("working-directory", default_folder)))
        if "run" in step and (special_too or "if" not in step) and step_folder == folder:
            script = re.sub(r"\$\{\{.*?\}\}", UNKNOWN, str(step["run"]))
            env = _assignments(job.get("env")) + _assignments(step.get("env"))
            yield from in_script(project, folder, script, env)


def _usable(env: Words) -> Words:
    usable = []
    for setting in env:
        is_literal = "=" in setting and "$" not in setting
        if is_literal and not _NOT_FOR_THE_TESTS.search(f"{setting.partition('=')[0]}="):
            usable.append(setting)
    return tuple(usable)


def _assignments(table: object) -> Words:
    if not isinstance(table, dict):
        return ()
    return tuple(f"{name}={value}" for name, value in table.items() if isinstance(value, str | int))


def yaml_table(project: ProjectView, path: str) -> dict[str, Any]:
    """What a YAML file holds; empty if there is none that can be read."""
    if not (text := project.loose_text(path)):
        return {}
    import yaml

    try:
        return _table_at(yaml.safe_load(text))
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def _table_at(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table_at(value).get(key)
    if isinstance(value, dict):
        return value
    return {}


def _tables(collection: Any) -> list[dict[str, Any]]:
    """The tables among the items of a list, or the values of a table."""
    if isinstance(collection, dict):
        collection = list(collection.values())
    return [item for item in _listed(collection) if isinstance(item, dict)]


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]
