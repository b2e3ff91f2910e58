"""The commands that a project says its tests and checks are run with: in tox, and in CI."""

import configparser
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from relay.state.view import ProjectView
from relay.testing.project_folders import path_in
from relay.testing.shell_words import Words, commands_with_folders, variables_set_by, without_prefix
from relay.testing.steps import steps_of

# Stands for a value that only tox or the CI service knows.
UNKNOWN = "$UNKNOWN"
# They tune reports, installs and warnings, or they are a CI service's secrets.
_NOT_FOR_THE_TESTS = re.compile(
    r"COV|PIP_|UV_|TOX|COLOR|PYTHON(?!PATH)|PYTEST_ADDOPTS|^(PATH|CI)=|TOKEN|SECRET|PASS|KEY|URL"
)
# What the GitHub actions of formatters run, and the inputs that follow, with their defaults.
_ACTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "psf/black": ("black", {"options": "", "src": "."}),
    "astral-sh/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "chartboost/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "isort/isort-action": ("isort", {"configuration": "", "sort-paths": "."}),
    "dprint/check": ("dprint check", {"args": ""}),
    "actions-rust-lang/rustfmt": ("cargo fmt --all", {}),
}


@dataclass(frozen=True)
class Declared:
    """A command, the `NAME=value` settings that it is run with, and where it runs."""

    words: Words
    env: Words = ()
    folder: str = field(default=".", compare=False)


def in_script(project: ProjectView, folder: str, script: str, env: Words = ()) -> list[Declared]:
    steps = steps_of(project, ("sh", "-c", script), folder)
    return _with_settings(zip(steps.commands, steps.folders, strict=True), env)


def as_written(script: str) -> list[Declared]:
    """Like `in_script`, but without following the scripts that it calls."""
    return _with_settings(commands_with_folders(script, "."), ())


def _with_settings(steps: Iterable[tuple[Words, str]], env: Words) -> list[Declared]:
    commands = []
    for words, folder in steps:
        if words[0] == "export":
            env += words[1:]
        elif program := without_prefix(words):
            commands.append(Declared(program, _usable((*env, *variables_set_by(words))), folder))
        elif "$(" in words[0]:  # As in `unformatted=$(gofmt -l .)`.
            commands.append(Declared(("true", *words), folder=folder))
    return commands


def in_tox(project: ProjectView, folder: str) -> list[Declared]:
    """The commands of tox's default environment."""
    toml, ini = _tox_settings(project, folder)
    if isinstance(base := toml.get("env_run_base"), dict):
        script, env = _from_tox_toml(base)
    else:
        script, env = _from_tox_ini(ini)
    return in_script(project, folder, _substituted(script), tuple(map(_substituted, env)))


def in_tox_environments(project: ProjectView, folder: str, also: Collection[str]) -> list[Declared]:
    """The commands of the environments that `tox` runs by default, and of those in `also`."""
    toml, ini = _tox_settings(project, folder)
    defaults = []
    for key in ("envlist", "env_list"):
        defaults += [str(toml.get(key, ""))]
        defaults += [ini.get(section, key, fallback="") for section in ("tox", "tox:tox")]
    # A name such as `py311-lint` also stands for each of its factors.
    names = re.findall(r"[\w.-]+", " ".join(defaults))
    wanted = {*also, *names, *"-".join(names).split("-")}
    environments = [table for name, table in table_in(toml, "env").items() if name in wanted]
    scripts = [
        _from_tox_toml(table)[0] for table in tables([toml.get("env_run_base"), *environments])
    ]
    commands = []
    for script in (*scripts, *_ini_scripts(ini, wanted)):
        commands += in_script(project, folder, _substituted(script))
    return commands


def in_ci(project: ProjectView, folder: str, *, special_too: bool = False) -> list[Declared]:
    """The commands that GitHub, GitLab or Travis run in a folder.

    A special one has a condition, or needs more than a developer's machine has.
    """
    commands: list[Declared] = []
    for path in project.names_in(".github/workflows"):
        for job in tables(yaml_table(project, path).get("jobs")):
            commands += _in_github_job(project, folder, job, special_too)
    if folder == ".":
        for job in (
            yaml_table(project, ".travis.yml"),
            *tables(yaml_table(project, ".gitlab-ci.yml")),
        ):
            commands += in_script(project, folder, "\n".join(map(str, listed(job.get("script")))))
    return commands


def words_in_ci(project: ProjectView) -> set[str]:
    """The values in the CI files that mention tox or nox, as words. They name what those run."""
    paths = (*project.names_in(".github/workflows"), ".gitlab-ci.yml", ".travis.yml")
    texts = [text for text in map(project.loose_text, paths) if re.search("[tn]ox", text)]
    values = re.sub(r"""#.*|\bname: [^,}\n]*|[\w.-]+["']?:""", "", "\n".join(texts))
    return set(re.findall(r"[\w.-]+", values))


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
        return table_in(tomlkit.parse(text).unwrap(), *keys)
    except ValueError:
        return {}


def _from_tox_toml(base: dict[str, Any]) -> tuple[str, Words]:
    import shlex

    lines = []
    for command in listed(base.get("commands")):
        words = []
        for word in listed(command):
            # A table stands for the user's own arguments, and may have a default.
            if isinstance(word, dict):
                words += listed(word.get("default"))
            else:
                words.append(word)
        lines.append(shlex.join(map(str, words)))
    return "\n".join(lines), _assignments(base.get("set_env"))


def _tox_settings(
    project: ProjectView, folder: str
) -> tuple[dict[str, Any], configparser.ConfigParser]:
    """tox's settings in TOML, and those in an INI file. Mostly one of them is empty."""
    toml = toml_table(project, path_in(folder, "tox.toml"))
    toml = toml or toml_table(project, path_in(folder, "pyproject.toml"), "tool", "tox")
    text = toml.get("legacy_tox_ini") or project.loose_text(path_in(folder, "tox.ini"))
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        ini.read_string(text or project.loose_text(path_in(folder, "setup.cfg")))
    except configparser.Error:
        ini.clear()
    return toml, ini


def _ini_scripts(ini: configparser.ConfigParser, wanted: set[str]) -> Iterator[str]:
    """The commands of the wanted environments, and the common ones."""
    for name in ("testenv", *(f"testenv:{name}" for name in sorted(wanted))):
        if ini.has_section(name):
            folder = ini[name].get("changedir", ini[name].get("change_dir", "."))
            lines = [f"cd {folder}"]
            for line in ini[name].get("commands", "").replace("\\\n", " ").splitlines():
                # As in `lint: black .`, which holds for that environment only.
                if condition := re.match(r"([\w!,{}.-]+):\s", line):
                    is_wanted = wanted & set(re.findall(r"[\w.!]+", condition[1]))
                    line = line[condition.end() :] if is_wanted else ""
                lines.append(line)
            yield "\n".join(lines)


def _from_tox_ini(parser: configparser.ConfigParser) -> tuple[str, Words]:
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
    default_folder = table_in(job, "defaults", "run").get("working-directory", ".")
    for step in tables(job.get("steps")):
        if table_in(step, "with").get("repository"):
            return  # What follows tests another project.
        step_folder = posixpath.normpath(str(step.get("working-directory", default_folder)))
        if (special_too or "if" not in step) and step_folder == folder:
            script = re.sub(r"\$\{\{.*?\}\}", UNKNOWN, _script_of_step(step))
            env = _assignments(job.get("env")) + _assignments(step.get("env"))
            yield from in_script(project, folder, script, env)


def _script_of_step(step: dict[str, Any]) -> str:
    if action := _ACTIONS.get(str(step.get("uses")).partition("@")[0]):
        command, defaults = action
        given = table_in(step, "with")
        inputs = [str(given.get(name, default)) for name, default in defaults.items()]
        return " ".join([command, *inputs]).replace("\n", " ")
    return str(step.get("run", ""))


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
        return table_in(yaml.safe_load(text))
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def table_in(value: Any, *keys: str) -> dict[str, Any]:
    """Return the table that some keys lead to; empty if there is none."""
    for key in keys:
        value = table_in(value).get(key)
    if isinstance(value, dict):
        return value
    return {}


def tables(collection: Any) -> list[dict[str, Any]]:
    """The tables among the items of a list, or the values of a table."""
    if isinstance(collection, dict):
        collection = list(collection.values())
    return [item for item in listed(collection) if isinstance(item, dict)]


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]
