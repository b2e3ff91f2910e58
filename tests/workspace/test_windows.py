"""What relay does on Windows, as far as that can be imitated anywhere."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from relay.workspace import files, process, windows_commands


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\tools\a.py", r"C:\tools\a.py"),
        ("", '""'),
        ("a b", '"a b"'),
        ("it's", '"it\'s"'),
        ("a|b&c^d", '"a|b&c^d"'),
        ('say "a & b"', '"say ""a & b"""'),
        ("C:\\my files\\", '"C:\\my files\\\\"'),
        (r"a\"b", r'"a\\""b"'),
        ("%PATH% now", '^%PATH^%" now"'),
        ("one\r\ntwo", '"one two"'),
    ],
)
def test_words_are_quoted_for_cmd(windows, word, quoted):
    assert process.shell_line(["tool", word]) == f"tool {quoted}"


def test_a_line_that_popen_would_not_alter_goes_straight_to_cmd(windows, tmp_path):
    assert process.startable(process.shell_words("a && b"), tmp_path, {}) == ["cmd", "/c", "a && b"]


def test_a_line_with_quotes_reaches_the_shell_as_it_is(windows, tmp_path):
    line = f'"{sys.executable}" -c "print(1, 2); exit(3)"'
    command = process.startable(process.shell_words(line), tmp_path, {})

    ran = subprocess.run(command, capture_output=True, text=True)

    assert (ran.stdout, ran.returncode) == ("1 2\n", 3)
    assert process.shell_words(line) == ("cmd", "/c", line)


@pytest.mark.parametrize(
    ("program", "script"),
    [("npm", "bin/npm.cmd"), ("./gradlew", "gradlew.bat"), ("./mvnw", "mvnw.cmd")],
)
def test_a_script_for_cmd_is_preferred_to_its_twin_for_sh(windows, folder, program, script):
    folder.write({script: "", script.rpartition(".")[0]: "#!/bin/sh\n"})
    env = {"PATH": f"{folder / 'missing'};{folder / 'bin'}"}

    command = process.startable([program, "a|b"], folder.path, env)

    assert command[-1] == f'{process.shell_line([str(folder / script)])} "a|b"'


def test_a_program_is_looked_for_on_the_childs_path_alone(folder):
    folder.write({"go.exe": "", "bin/go.exe": "", "make.exe": ""})
    env = {"PATH": f";{folder / 'bin'}"}

    assert windows_commands.startable(["go", "a b"], folder.path, env) == [
        str(folder / "bin/go.exe"),
        "a b",
    ]
    assert windows_commands.startable(["make"], folder.path, env) == ["make"]


def refuse_at_first(monkeypatch, method, times):
    real, refusals = getattr(Path, method), iter(range(times))

    def refusing(*args):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return real(*args)

    monkeypatch.setattr(Path, method, refusing)


def test_a_file_that_is_in_use_for_a_moment_is_written_and_read(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SECONDS_IN_USE", 30)
    refuse_at_first(monkeypatch, "replace", 3)
    refuse_at_first(monkeypatch, "read_bytes", 3)

    files.store_state(tmp_path / "job.json", [1])

    assert files.load_state(tmp_path / "job.json") == [1]


def test_a_file_that_stays_in_use_keeps_its_content(folder, monkeypatch):
    folder.write({"job.json": "old"})
    monkeypatch.setattr(files, "_SECONDS_IN_USE", 0.05)
    refuse_at_first(monkeypatch, "replace", 1000)

    with pytest.raises(PermissionError):
        files.replace(folder / "job.json", b"new")

    assert folder.contents() == {"job.json": b"old"}
