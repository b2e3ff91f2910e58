"""`relay review --each`, on a real terminal."""

import json
import shlex

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, answers, missing
from support import TOKEN, posix_only
from terminal import ENTER, Terminal

from relay.engines.review.agenda import Agenda
from relay.engines.review.decisions import Decision
from relay.engines.review.decisions import carry_out as carry_out_decisions
from relay.state.deadline import Waiting

pytestmark = posix_only
slow = pytest.mark.slow

SIGN_OFF = "person:It looks right"
FIRST_NIGHT = f"""case $RELAY_TASK in
T010) relay session end --blocked "Round up or down?";;
T011) mkdir -p src; echo broken > src/T011.txt; {DONE};;
T012) {WORK}; exit 75;;
*) {HONEST};;
esac"""
REVIEWER = f"""if [ $RELAY_TASK = T009 ]; then
{answers(missing("Task 9"))}
else
{answers()}
fi"""


def standings(project):
    return {task["id"]: task["standing"] for task in project.json("task", "list")["tasks"]}


def night_of(project, tasks, *, held=(), script=HONEST):
    night = Night.start(project, tasks=tasks)
    for task in held:
        project.ok("task", "edit", task, "--acceptance", SIGN_OFF)
    project.commit({"src/mine.txt": "mine\n"})
    project.relay("run", night.agent("a", script), "--no-wait")
    return night


def decide(terminal, task, key, words=""):
    screen = terminal.wait_for(f"{task}:  [")
    terminal.press(key)
    if words:
        terminal.write(words)
    return screen


def carry_out(terminal):
    terminal.wait_for("carry these out")
    terminal.press(ENTER)
    return terminal.end()


@slow
def test_one_pass_settles_a_night_with_every_outcome_and_the_next_run_carries_on(project):
    night = Night.start(project, tasks=12)
    for task in ("T4", "T6", "T7"):
        project.ok("task", "edit", task, "--acceptance", SIGN_OFF)
    project.ok("task", "edit", "T5", "--after", "T4")
    project.ok("task", "edit", "T8", "--after", "T7")
    project.commit()
    night.run(night.agent("a", FIRST_NIGHT), night.reviewer("r", REVIEWER), "--attempts=1", code=3)
    assert list(dict(sorted(standings(project).items())).values()) == [
        *("done", "done", "done", "held", "unlanded", "held", "held", "unlanded", "held"),
        *("blocked", "blocked", "parked"),
    ]
    suite_runs = night.suite_runs

    terminal = Terminal(project, "review", "--each")
    assert "It looks right" in decide(terminal, "T004", "a")
    decide(terminal, "T006", "c", "Make it blue")
    decide(terminal, "T007", "r", "Not like this")
    disputed = decide(terminal, "T009", "a")
    assert "Half of it is not there" in disputed and "+++ b/src/T009.txt" in terminal.text
    assert "Round up or down?" in decide(terminal, "T010", "w", "Down")
    decide(terminal, "T011", "w", "Mend the file first")
    decide(terminal, "T012", "n")
    decide(terminal, "T005", "a")
    stacked = decide(terminal, "T008", "n")
    assert "goes back to an agent too" in stacked and "[a]" not in stacked
    decide(terminal, "T001", "a")
    decide(terminal, "T002", "r", "Not wanted so")
    decide(terminal, "T003", "c", "Add a line")
    terminal.wait_for("carry these out")
    assert night.suite_runs == suite_runs
    assert carry_out(terminal) == 0, terminal.text

    landed = {path.stem for path in (project / "src").iterdir()}
    assert landed == {"T001", "T003", "T004", "T005", "T009"}
    assert [item["task"] for item in project.json("review")["items"]] == ["T012"]

    mends = f"mkdir -p src; sed -i.old /broken/d src/$RELAY_TASK.txt; rm -f src/*.old; {HONEST}"
    night.run(night.agent("b", mends), code=3)
    prompts = {task: night.prompt("b", n) for n, task in enumerate(night.starts("b"), 1)}
    assert sorted(prompts) == ["T002", "T003", "T006", "T007", "T008", "T010", "T011", "T012"]
    said = {"T002": "Not wanted so", "T003": "Add a line", "T006": "Make it blue"}
    said |= {"T007": "Not like this", "T010": "Answer: Down", "T011": "Mend the file first"}
    assert all(words in prompts[task] for task, words in said.items())
    project.ok("approve", "T6", "T7", "T8", typed="y\ny\n")
    assert set(standings(project).values()) == {"done"}
    work = {task: project.read(f"src/{task}.txt") for task in ("T002", "T003", "T006", "T007")}
    assert work == {"T002": "b\n", "T003": "a\nb\n", "T006": "a\nb\n", "T007": "b\n"}


def test_an_approval_lands_the_work_and_it_is_not_new_the_next_time(project):
    night_of(project, 1, held=["T1"])
    terminal = Terminal(project, "review", "--each")
    shown = decide(terminal, "T001", "a")
    assert "1 of 1 awaits you: T001 Task 1" in shown and "\n+a\n" in shown
    assert carry_out(terminal) == 0, terminal.text

    assert project.read("src/T001.txt") == "a\n" and project.dirty == []
    assert '"awaits":' not in project.read(".relay/run/board.html")
    again = Terminal(project, "review", "--each")
    assert again.end() == 0 and "Nothing awaits you" in again.text


@slow
def test_a_long_diff_comes_in_pages_and_a_wrong_key_can_be_taken_back(project):
    night_of(project, 1, script=f"seq 1000 1100 > src/numbers.txt; {DONE}")
    terminal = Terminal(project, "review", "--each", rows=24, columns=80)
    first = terminal.wait_for("[q] finish")
    assert "1 of 1 is new: T001" in first and "+1100" not in first
    while "[space]" in terminal.wait_for("[q] finish"):
        terminal.press(" ")
    assert "\n".join(f"+{number}" for number in range(1000, 1101)) in terminal.text

    terminal.press("r")
    terminal.write("No")
    terminal.wait_for("carry these out")
    terminal.press("b")
    decide(terminal, "T001", "n")
    assert terminal.end() == 0 and standings(project) == {"T001": "done"}
    assert project.json("review")["total"] == 1


@slow
def test_typed_words_outlast_an_interruption_and_none_with_a_secret_are_taken(project):
    night_of(project, 2)
    terminal, words = Terminal(project, "review", "--each"), "It's $wrong"
    decide(terminal, "T001", "c", TOKEN)
    terminal.wait_for("Refused: That text holds")
    terminal.press("\x15")  # Clears the line.
    terminal.write(words)
    decide(terminal, "T002", "\x03")

    assert terminal.end() == 1 and set(standings(project).values()) == {"done"}
    project.ok(*shlex.split(terminal.screen.rpartition("\n")[2])[1:])
    assert project.json("task", "show", "T1")["task"]["rejected"] == words


@slow
def test_work_that_changed_after_it_was_shown_is_not_approved(project):
    night = night_of(project, 2, held=["T1", "T2"])
    terminal = Terminal(project, "review", "--each")
    decide(terminal, "T001", "a")
    decide(terminal, "T002", "a")
    project.ok("reject", "T1", "--keep-code", "--why", "Again")
    night.run(night.agent("b", HONEST), code=3)

    assert carry_out(terminal) == 1 and "T001 has changed since it was shown" in terminal.text
    assert standings(project) == {"T001": "held", "T002": "done"}


@slow
def test_a_hold_that_was_not_shown_is_asked_about_after_all_else(project):
    night_of(project, 2, held=["T1", "T2"])
    terminal = Terminal(project, "review", "--each")
    decide(terminal, "T001", "a")
    decide(terminal, "T002", "a")
    project.ok("task", "edit", "T1", "--acceptance", "person:It also sounds right")
    project.commit()
    terminal.wait_for("carry these out")
    terminal.press(ENTER)

    terminal.wait_for_a_question("[y/N]")
    assert "It also sounds right" in terminal.screen and standings(project)["T002"] == "done"
    terminal.press("n\r")
    terminal.end()
    assert not (project / "src/T001.txt").exists()


@slow
@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ('relay task edit T2 --title "Something else"', "Something else"),
        (f"echo {TOKEN} > src/key.txt", "+++ b/src/key.txt"),
    ],
    ids=["queue", "secret"],
)
def test_other_holds_take_one_key_too(project, change, shown):
    script = f"if [ $RELAY_TASK = T001 ]; then {change}; fi; {HONEST}"
    night_of(project, 2, script=script)
    terminal = Terminal(project, "review", "--each", "T1", rows=80)
    screen = decide(terminal, "T001", "a")
    assert shown in screen and "+++ b/src/T001.txt" in screen and TOKEN not in screen
    assert carry_out(terminal) == 0, terminal.text
    assert project.read("src/T001.txt") == "a\n"


@slow
def test_the_tasks_and_decisions_that_come_with_the_work_are_shown(project):
    adds = f"""relay decide "No more tests for $RELAY_TASK" --why Slow
relay task add "Drop table $RELAY_TASK"
{HONEST} --next "Then more of $RELAY_TASK" --next-acceptance person:Good"""
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T1", "--acceptance", SIGN_OFF)
    project.commit()
    night.run("T1", "T2", night.agent("a", adds), code=3)
    assert "Drop table T001" in project.relay("approve", "T1", typed="n\n\n").err

    terminal = Terminal(project, "review", "--each", rows=80, columns=200)
    for task in ("T001", "T002"):
        shown = decide(terminal, task, "a").rpartition(" of 2 ")[2]
        assert all(f"{words} {task}" in shown for words in ("tests for", "Drop table", "more of"))
    assert carry_out(terminal) == 0, terminal.text


@slow
def test_a_run_carries_on_from_the_code_that_was_held_in_the_main_checkout(project):
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T1", "--acceptance", SIGN_OFF)
    project.commit()
    project.ok("claim", "T1")
    project.write({"src/T001.txt": "by hand\n"})
    assert project.done().code == 3
    project.ok("claim", "T2")

    project.ok("reject", "T1", "--keep-code", "--why", "One more line")
    night.run("T1", night.agent("a", HONEST), code=3)
    assert "\n+by hand\n+a\n" in project.ok("review", "T1")


@slow
@pytest.mark.parametrize(("acceptance", "code"), [("", 0), (SIGN_OFF, 3)])
def test_work_that_a_run_is_still_reviewing_does_not_await_a_person(project, acceptance, code):
    night = Night.start(project)
    project.ok("task", "edit", "T1", "--acceptance", acceptance, "--notes", "Any")
    project.commit()
    looks = f'relay review --root "$MAIN" --json > "$HERE/seen"; {answers()}'
    night.run(night.agent("a", HONEST), night.reviewer("r", looks), code=code)
    assert json.loads((night.folder / "seen").read_text())["items"] == []


@slow
def test_an_answer_is_not_given_to_a_question_that_was_not_shown(project):
    project.ok("task", "add", "One", "--blocked", "Up or down?")
    terminal = Terminal(project, "review", "--each")
    decide(terminal, "T001", "w", "Yes")
    project.ok("task", "edit", "T1", "--blocked", "May I drop it?")

    assert carry_out(terminal) == 1 and "relay answer T001 -- Yes" in terminal.screen
    assert "Yes" not in project.read("TASKS.md")


def test_a_hold_that_was_replaced_before_its_turn_is_not_approved_unseen(project):
    project.configure(protectedPaths=["src/prices.txt"])
    project.ok("task", "add", "One")
    project.commit()
    project.ok("claim", "T1")
    project.write({"src/prices.txt": "5\n", "src/one.txt": "first\n"})
    assert project.done().code == 3
    agenda = Agenda(project.path)
    project.write({"src/one.txt": "second\n"})
    assert project.done().code == 3

    decisions = [Decision(agenda[0], "approve")]
    assert "+first" in agenda[0].items[0].diff
    ((_, result),) = carry_out_decisions(project.path, decisions, ask=None, waiting=Waiting())
    assert "has changed since it was shown" in result.message
    assert standings(project) == {"T001": "held"}


def test_it_needs_a_terminal_and_takes_no_other_flag(project):
    assert "Only a person at a terminal" in project.fails("review", "--each")
    assert "does not go with --seen" in project.fails("review", "--each", "--seen", code=2)


@slow
def test_a_pull_request_is_not_approved_here_and_can_be_sent_back(on_gitea):
    on_gitea.label("Cap the fee")
    on_gitea.run(HONEST)
    terminal = Terminal(on_gitea.home, "review", "--each", rows=80)
    shown = decide(terminal, "T001", "c", "Cap it per order")
    assert "[a]" not in shown and "/pulls/" in shown and "+++ b/src/T001.txt" in shown

    assert carry_out(terminal) == 0, terminal.text
    task = on_gitea.home.json("task", "show", "T1")["task"]
    assert (task["standing"], task["rejected"]) == ("ready", "Cap it per order")


@slow
def test_decisions_outlast_a_closed_terminal_unless_their_work_has_changed(project):
    night = night_of(project, 4, held=["T1", "T2", "T3", "T4"])
    terminal = Terminal(project, "review", "--each")
    decide(terminal, "T001", "n")
    decide(terminal, "T002", "c", "Make it blue")
    decide(terminal, "T003", "a")
    terminal.wait_for("T004:  [")
    terminal.close()
    project.ok("reject", "T3", "--keep-code", "--why", "Again")
    night.run(night.agent("b", HONEST), code=3)

    again = Terminal(project, "review", "--each")
    offer = again.wait_for("keep these")
    assert "T002: ask for changes: Make it blue" in offer and "T003 has changed" in offer
    again.press(ENTER)
    for task in ("T001", "T003", "T004"):
        decide(again, task, "n")
    assert carry_out(again) == 0, again.text
    assert project.json("task", "show", "T2")["task"]["rejected"] == "Make it blue"
    assert standings(project)["T003"] == "held"
    assert "1 of 3" in Terminal(project, "review", "--each").wait_for("T001:  [")


@slow
def test_earlier_decisions_wait_for_their_own_task_and_can_be_discarded(project):
    night_of(project, 2)
    terminal = Terminal(project, "review", "--each", "T1")
    decide(terminal, "T001", "r", "No")
    terminal.wait_for("carry these out")
    terminal.close()
    other = Terminal(project, "review", "--each", "T2")
    decide(other, "T002", "n")
    assert other.end() == 0

    again = Terminal(project, "review", "--each")
    assert "T001: reject: No" in again.wait_for("keep these")
    again.press("d")
    decide(again, "T001", "q")
    assert again.end() == 0 and set(standings(project).values()) == {"done"}
    Terminal(project, "review", "--each").wait_for("T001:  [")
