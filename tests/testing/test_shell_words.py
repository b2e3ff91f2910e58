"""Which commands a shell script, a recipe or a package script comes down to."""

import json
import subprocess
import sys

import pytest

from relay.state.project import Project
from relay.testing.shell_words import (
    command_that_takes_arguments,
    commands_in,
    commands_with_folders,
    program_of,
)
from relay.testing.steps import steps_of

SCRIPTS = {
    "": [],
    "(cd api && pytest)": [("cd", "api"), ("pytest",)],
    'echo "a > b"; pytest -k "x > 1"': [("echo", "a > b"), ("pytest", "-k", "x > 1")],
    "echo ';' '|' \"&&\"": [("echo", ";", "|", "&&")],
    "cat > f <<EOF\nrm -rf $(pwd)\nEOF\npytest": [("cat",), ("pytest",)],
    "python - <<-'EOF' && pytest\n\timport os\n\tEOF": [("python", "-"), ("pytest",)],
    "cat <<EOF | sh\nls\nEOF\npytest": [("cat",), ("pytest",)],
    "grep a <<< 'a b' -q": [("grep", "a", "-q")],
    'case "$1" in\n unit|all) pytest -q ;;\n (*) exit 1 ;;\nesac': [
        ("pytest", "-q"),
        ("exit", "1"),
    ],
    "case $1 in a) one;; b) two;; esac": [("one",), ("two",)],
    "if a; then b; elif c; then d; else e; fi": [("a",), ("b",), ("c",), ("d",), ("e",)],
    '[ -n "$CI" ] && [[ a == b && ! -f c ]]': [
        ("[", "-n", "$CI", "]"),
        ("[[", "a", "==", "b", "&&", "!", "-f", "c", "]]"),
    ],
    "pytest -n $(( (1 << 2) | 1 ))": [("pytest", "-n", "$(( (1 << 2) | 1 ))")],
    "(( n > 1 )) && pytest": [("pytest",)],
    "for ((i=0; i<2; i++)); do pytest; done": [("pytest",)],
    "for f in t/*.sh; do sh $f || exit 1; done": [("sh", "$f"), ("exit", "1")],
    "ls | while read f; do sh $f; done": [("ls",), ("sh", "$f")],
    "check() { ! pytest; }\ncheck": [("pytest",), ("check",)],
    "go test $(go list ./... | grep -v x)": [("go", "test", "$(go list ./... | grep -v x)")],
    "pytest > log -k fast 2>&1 -q < /dev/null": [("pytest", "-k", "fast", "-q")],
    "tape t/*.js |\n  tap-spec && ls": [("tape", "t/*.js"), ("ls",)],
    "a | b | c\npytest > log\nls": [("a",), ("pytest",), ("ls",)],
    "a\n\\\npytest": [("a",), ("pytest",)],
    "export A='b c' D\nE=1\nF=\"$G\" H= jest": [
        ("export", "A=b c", "D"),
        ("E=1",),
        ("F=$G", "H=", "jest"),
    ],
    "jest \\\r\n  --ci # all\r\nls a#b\r\n": [("jest", "--ci"), ("ls", "a#b")],
    'mocha a\\ b "c \\"d\\" \\e" --g=\'f\'"g" "" é {a,b}': [
        ("mocha", "a b", 'c "d" \\e', "--g=fg", "", "é", "{a,b}")
    ],
    'python -c "a\nb"; pytest': [("python", "-c", "a\nb"), ("pytest",)],
    "server & pytest": [("server",), ("pytest",)],
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_is_read_as_the_shell_reads_it(script):
    assert commands_in(script) == SCRIPTS[script]


@pytest.mark.parametrize("line", ["echo don't", 'echo "a', "if a; then", "a $(if $(B),(c)", ")"])
def test_a_line_that_does_not_parse_hides_no_other(line):
    assert commands_in(f"make\n{line}\npytest -q")[-1] == ("pytest", "-q")


def test_a_command_beside_an_error_is_still_found():
    script = "if true; then pytest; fi\nmocha test/*.@(js|ts)\necho don't"

    assert {"pytest", "mocha"} <= set(map(program_of, commands_in(script)))


def test_a_long_chain_needs_no_recursion():
    assert len(commands_in(" && ".join(["true"] * 3000))) == 3000


def test_a_subshells_folder_ends_with_it():
    commands = commands_with_folders("cd a; (cd ../b; case x in y) one;; esac; two); three", "top")

    assert [one.folder for one in commands if one.words[0] != "cd"] == ["top/b", "top/b", "top/a"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("tsc && CI=1 jest", ("CI=1", "jest")),
        ("tsc; mocha -g 'a;b|c' ", ("mocha", "-g", "a;b|c")),
        *((script, ()) for script in ("", "jest;", "jest | tee", "jest > log", "tsc || jest")),
        *((script, ()) for script in ("(cd a && jest)", "jest # all", "jest &", "jest 'a")),
    ],
)
def test_added_words_reach_only_a_plain_last_command(script, words):
    assert command_that_takes_arguments(script) == words


def test_a_package_script_in_a_subshell_is_that_folders(folder):
    outer = {"test": "(cd api && npm run unit) && npm run unit -- -g 'a (b)'", "unit": "mocha"}
    folder.write({"package.json": json.dumps({"scripts": outer})})
    folder.write({"api/package.json": json.dumps({"scripts": {"unit": "jest"}})})

    steps = steps_of(Project(folder.path), ["npm", "test"], ".")

    assert steps.commands == (("cd", "api"), ("jest",), ("mocha", "-g", "a (b)"))


def test_a_recipe_is_read_as_make_hands_it_to_the_shell(folder):
    recipe = "@for f in $$(ls t); do \\\n\t  $(PYTHON) $$f $(FLAGS) || exit 1; \\\n\tdone"
    folder.write({"Makefile": f"PYTHON = python3\ntest:\n\t{recipe}\n"})

    steps = steps_of(Project(folder.path), ["make", "test"], ".")

    assert steps.commands == (("python3", "$f", "$(FLAGS)"), ("exit", "1"))


def test_the_grammar_is_loaded_only_for_a_script():
    script = "import relay.testing.steps, sys; print('tree_sitter' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
