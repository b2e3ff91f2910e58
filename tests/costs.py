"""Documents of any size, and a measure of cost that needs no clock."""

import cProfile

from relay.documents.pending import Pending


def calls_made_by(function, *args):
    profile = cProfile.Profile()
    profile.runcall(function, *args)
    return sum(entry.callcount for entry in profile.getstats())


def task(number, mark=" "):
    return f"- [{mark}] T{number:03} Task {number}\n  Acceptance: It works\n"


def entry(number, year=2025):
    when = f"{year}-01-01 {number // 60:02}:{number % 60:02}"
    return f"## {when} | model=a | task=T{number:03} done\n- Summary: Did {number}\n\n"


def task_list(size, done=0):
    to_do = "".join(task(number) for number in range(done + 1, size + 1))
    finished = "".join(task(number, "x") for number in range(1, done + 1))
    return f"# Tasks\n\n## To do\n{to_do}\n## Done\n{finished}"


def log(size):
    return "# Log\n\n" + "".join(entry(number) for number in range(size, 0, -1))


def handoff(number):
    return Pending(
        tasks_before=task(number),
        tasks=task(number, "x"),
        log=entry(number, year=2026),
        decisions=f"## 2026-01-01 — Decision {number}\n- Why: Because\n",
    )
