"""Follow each guide from its first step to its last, with the commands that its page shows.

A script named `claude` stands in for the agent. What a reader does outside a shell, such as
pressing a key or merging a pull request, is done here between the steps.
"""

import json
import re
import shlex

import click
import pytest
from manual import assert_shows, blocks, page
from scripted_agents import DONE, Night, answers, prints, writes
from support import CHECKOUT, posix_only
from terminal import ENTER, Terminal

from relay import cli

pytestmark = posix_only

PAGES = [
    *("README.md", "CONTRIBUTING.md", "SECURITY.md"),
    *sorted(f"docs/{path.name}" for path in (CHECKOUT / "docs").glob("*.md")),
]


def fee_test(name, call, expected):
    return f"from shop.fees import fee\n\n\ndef test_{name}():\n    assert {call} == {expected}\n"


def writes_fee(body, parameters="days", above=""):
    return writes("shop/fees.py", f"{above}def fee({parameters}):\n    return {body}")


LIBRARY = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
    "shop/__init__.py": "",
    "shop/fees.py": "def fee(days):\n    return days * 20\n",
    "tests/test_fees.py": fee_test("fee", "fee(3)", 60),
}
CAP = f"""{writes_fee("min(days * 20, 500)")}
{writes("tests/test_cap.py", fee_test("cap", "fee(30)", 500))}"""
RAISE = f"""{writes_fee("min(days * 25, 500)")}
{writes("tests/test_fees.py", fee_test("fee", "fee(3)", 75))}"""
DISCOUNT = f"""{writes_fee("min(days * 25, 500) // (2 if student else 1)", "days, student=False")}
{writes("tests/test_students.py", fee_test("students", "fee(4, student=True)", 50))}"""
NAME_THE_CAP = writes_fee("min(days * 20, CAP)", above="CAP = 500\n\n\n")
PLAN = """
relay task add "Cap the fee at 500 cents" --acceptance test:tests/test_cap.py
relay task add "Raise the fee to 25 cents a day" --after T001
relay task add "Give students a discount" --after T002"""
ASK = 'relay session end --blocked "How large is the discount?"'
ENDS_ITS_TURN = prints({"type": "result", "subtype": "success", "result": "Done."})


class Reader:
    """Someone who takes a guide's numbered steps in order, in their own repository."""

    def __init__(self, name, repo, monkeypatch):
        self._repo, self._monkeypatch = repo, monkeypatch
        self._night = Night.beside(repo)
        self._steps = re.findall(r"(?ms)^## \d+\. .*?(?=^## (?:\d|If ))", page(f"docs/{name}"))
        self._taken = 0

    @property
    def next_step(self):
        return self._steps[self._taken]

    @property
    def has_finished(self):
        return self._taken == len(self._steps)

    def install_agent(self, **scripts):
        """Put a `claude` on PATH that runs the script for its role in a run."""
        cases = "".join(f"{role}) {script}\n;;\n" for role, script in scripts.items())
        script = f"case $RELAY_ROLE in\n{cases}esac\n{ENDS_ITS_TURN}"
        self._night.tool("claude", self._monkeypatch, script)

    def take(self, *numbers, exits=0):
        """Type the commands of these steps, and compare the output with the page's."""
        for number in numbers:
            for command, shown in self._begin(number):
                assert_shows(self._type(command, exits), shown)

    def watch_the_agent(self, number, edits, exits=0):
        """Start an agent that types a step's `agent$` lines, and edits where one is a comment."""
        by_agent = self._commands("agent$")
        lines = [edits if command.startswith("#") else command for command, _ in by_agent]
        self._night.tool("claude", self._monkeypatch, "\n".join(["export CLAUDECODE=1", *lines]))
        [(command, _)] = self._begin(number)
        assert_shows(self._type(command, exits), "".join(shown for _, shown in by_agent))

    def take_at_a_terminal(self, number, respond):
        """Take a step whose last command asks questions, which `respond` answers."""
        *first, (asking, shown_by_it) = self._begin(number)
        for command, shown in first:
            assert_shows(self._type(command), shown)
        program, *arguments = shlex.split(asking)
        assert program == "relay"
        terminal = Terminal(self._repo, *arguments)
        respond(terminal)
        assert terminal.end() == 0, terminal.text
        assert_shows(terminal.text, shown_by_it)

    def _begin(self, number):
        assert self.next_step.startswith(f"## {number}. ")
        commands = self._commands("$")
        self._taken += 1
        return commands

    def _commands(self, prompt):
        """Return each command of the next step, with the output that the page shows for it."""
        pattern = rf"(?m)^{re.escape(prompt)} (.*)\n((?:(?!(?:agent)?\$ ).*\n)*)"
        return [
            found
            for block in blocks(self.next_step, "console")
            for found in re.findall(pattern, block)
        ]

    def _type(self, command, exits=0):
        ran = self._repo.run(
            "sh", "-c", f"exec 2>&1\n{command}", check=False, input="", timeout=300
        )
        assert ran.code == exits, f"{command}\n{ran.out}"
        return ran.out


@pytest.fixture
def library(repo):
    """The project of the guides, before it has relay."""
    repo.commit(LIBRARY)
    return repo


def test_working_beside_an_agent(library, monkeypatch):
    def say_yes(terminal):
        terminal.wait_for_a_question("[y/N]")
        terminal.press(f"y{ENTER}")

    reader = Reader("guide-beside-an-agent.md", library, monkeypatch)

    reader.take(1, 2, 3)
    reader.watch_the_agent(4, CAP)
    reader.watch_the_agent(5, RAISE, exits=3)
    reader.take_at_a_terminal(6, say_yes)
    reader.take(7)

    assert reader.has_finished and library.dirty == []
    assert "min(days * 25, 500)" in library.git("show", "HEAD:shop/fees.py")


@pytest.mark.slow
def test_a_night_on_your_own_machine(library, monkeypatch):
    def decide(terminal):
        for task, key in (("T002", "a"), ("T003", "w"), ("T001", "a")):
            terminal.wait_for(f"{task}:  [")
            terminal.press(key)
            if key == "w":
                terminal.write("Students pay half")
        terminal.wait_for("carry these out")
        terminal.press(ENTER)

    author = f"""case $RELAY_TASK in
T001) {CAP}; {DONE};;
T002) {RAISE}; {DONE};;
T003) if grep -q "Students pay half" "$HERE/claude.$N.prompt"
then {DISCOUNT}; {DONE}
else {ASK}
fi;;
esac"""
    reader = Reader("guide-a-night.md", library, monkeypatch)
    reader.install_agent(plan=PLAN, author=author, review=answers())

    reader.take(1, 2, 3)
    reader.take(4, exits=3)
    reader.take_at_a_terminal(5, decide)
    reader.take(6)

    assert reader.has_finished and library.dirty == []
    assert "student" in library.git("show", "HEAD:shop/fees.py")


@pytest.mark.slow
def test_a_team_with_pull_requests(library, gitea, monkeypatch):
    library.git("remote", "add", "origin", gitea.url)
    library.git("push", "-q", "-u", "origin", "main")
    author = f"""{CAP}
if grep -q "Give the 500 a name" "$HERE/claude.$N.prompt"; then {NAME_THE_CAP}; fi
{DONE}"""
    reader = Reader("guide-pull-requests.md", library, monkeypatch)
    reader.install_agent(author=author, review=answers())

    reader.take(1, 2)
    [settings] = blocks(reader.next_step, "json")
    library.configure(commit=False, **json.loads(settings))
    reader.take(3)
    gitea.settle()
    issue = gitea.add_issue("Cap the fee at 500 cents", labels=["relay"])
    reader.take(4, 5)
    [request] = gitea.requests()
    gitea.review(request.number, "changes requested", "Give the 500 a name.")
    gitea.settle()
    reader.take(6)
    gitea.merge(request.number, "squash")
    reader.take(7, 8)

    assert reader.has_finished and library.dirty == []
    assert len(gitea.requests()) == 1 and not gitea.issue_is_open(issue)
    assert "CAP = 500" in library.git("show", "origin/main:shop/fees.py")
    assert "[x] T001" in library.git("show", "origin/main:TASKS.md")
    assert library.git("ls-files", ".relay/pending") == ""
    assert library.git("branch", "--list", "relay/T*") == ""


def prose(text):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", text)


def anchors(path):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_somewhere(name):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page(name))):
        file, _, anchor = link.partition("#")
        target = (CHECKOUT / name).parent / file if file else CHECKOUT / name
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def unknown_words(line):
    """Return the subcommands and flags in a `relay …` line that relay does not have."""
    command, words = cli.relay, re.sub(r'"[^"]*"|\'[^\']*\'', "TEXT", line).split()[1:]
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        command = command.get_command(click.Context(command), name)
        if command is None:
            return [name]
    flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    return [word for word in words if word.startswith("--") and word not in {*flags, "--help"}]


@pytest.mark.parametrize("name", PAGES)
def test_every_command_that_is_shown_exists(name):
    text = page(name)
    in_prose = re.findall(r"`(relay [^`]+)`", prose(text))
    scripts = "".join(blocks(text, "sh") + blocks(text, "console"))
    in_blocks = re.findall(r"(?m)(?:\$ |&& )(relay [^#&\n]+)", scripts)
    in_blocks += re.findall(r"(?m)^(relay [^#&\n]+)", "".join(blocks(text, "sh")))

    assert {line: words for line in in_prose + in_blocks if (words := unknown_words(line))} == {}
