"""Random working states, a random destroying command, and no byte of the user's lost.

RELAY_TESTS_SEEDS=2000 tests/run -m "" tests/journeys/test_no_loss_at_random.py
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import TOKEN, Folder, posix_only

pytestmark = posix_only
# The first 30 take each command both at the top of a repository and in a subfolder.
SEEDS = int(os.environ.get("RELAY_TESTS_SEEDS", 30))
TRACKED = [f"src/{number}.txt" for number in range(12)]


class User:
    """Makes content that is like no other, and remembers all of it."""

    def __init__(self, seed, project):
        self.random = random.Random(seed)
        self.project = project
        self.made = {}
        self.unused = self.random.sample(TRACKED, len(TRACKED))

    def text(self, kind, form="{}\n"):
        content = form.format(f"mine-{self.random.getrandbits(64):x}")
        self.made[content.encode("latin-1")] = kind
        return content.encode("latin-1")

    def word(self, kind):
        return self.text(kind, "{}").decode()

    def tracked(self):
        return self.unused.pop()

    def fresh(self, form="src/{}"):
        # Few names, so that they collide with what a landing or an approval brings.
        while os.path.lexists(self.project / (name := form.format(f"n{self.random.randrange(6)}"))):
            form += "x"
        return name

    def act(self, most=4):
        for action in self.random.sample(ACTIONS, self.random.randint(1, most)):
            action(self, self.project)


def edit(user, project):
    project.write({user.tracked(): user.text("edit")})


def new_file(user, project):
    project.write({user.fresh(): user.text("new file")})


def binary(user, project):
    project.write({user.tracked(): user.text("binary", "\0\xff{}\r\n\0")})


def line_ends(user, project):
    project.write({user.fresh("src/{}.crlf"): user.text("line ends", "{}\r\nmixed\n")})


def link(user, project):
    (project / user.fresh()).symlink_to(user.word("link"))


def staged_then_edited(user, project):
    name = user.random.choice([user.tracked(), user.fresh()])
    project.write({name: user.text("staged")})
    project.git("add", "-f", name)
    project.write({name: user.random.choice([None, b"tracked\n"])})
    if user.random.random() < 0.5:
        project.write({name: user.text("edit after staging")})


def hidden(user, project):
    name = user.tracked()
    project.git("update-index", user.random.choice(["--skip-worktree", "--assume-unchanged"]), name)
    project.write({name: user.text("hidden")})


def ignored(user, project):
    project.write(
        {user.fresh(user.random.choice(["src/{}.local", "src/d.local/{}"])): user.text("ignored")}
    )


def untracked_on_purpose(user, project):
    project.git("rm", "-q", "--cached", "--ignore-unmatch", "src/forced.local")
    project.write({"src/forced.local": user.text("untracked on purpose")})


def folder_for_a_file(user, project):
    name = user.tracked()
    project.write({name: None})
    project.write({f"{name}/a.local": user.text("ignored, in a file's place")})


def secret(user, project):
    name = user.random.choice([user.tracked(), user.fresh("src/{}.env")])
    project.write({name: user.text("secret", f"A={{}} {TOKEN}\n")})


def outside_the_project(user, project):
    if project.path.name == "app":
        project.write({user.fresh("../{}"): user.text("outside")})


def prose(user, project):
    name = user.random.choice(["TASKS.md", "LOG.md", "DECISIONS.md", "SPEC.md", "AGENTS.md"])
    project.append(name, f"\n{user.word(f'prose in {name}')}\n")


def task(user, project):
    project.ok("task", "add", user.word("task"))


def decision(user, project):
    project.ok("decide", user.word("decision"))


def note(user, project):
    project.ok("note", user.word("note"), "--dead-end")


def template(user, project):
    if not (project / ".relay/templates/rules.md").exists():
        project.write({".relay/templates/rules.md": user.text("template")})


def in_the_submodule(user, project):
    library = Folder(project / "src/lib")
    if (library / ".git").exists():
        library.write({f"{user.random.getrandbits(32)}": user.text("in a submodule")})
        if user.random.random() < 0.5:
            library.commit()


def nested_repository(user, project):
    nested = Folder(project / user.fresh(user.random.choice(["src/r{}", "src/r{}.local"])))
    nested.write({"a": user.text("in a nested repository")})
    nested.git("init", "-q")
    nested.commit()


def committed(user, project):
    action = user.random.choice([edit, binary, prose, task, decision, outside_the_project])
    before = set(project.dirty)
    action(user, project)
    if paths := [f":/{row[3:]}" for row in set(project.dirty) - before]:
        project.git("add", "--", *paths)
        project.git("commit", "-q", "--no-verify", "-m", "By hand", "--", *paths)


ACTIONS = [
    *(edit, new_file, binary, line_ends, link, staged_then_edited, hidden, ignored, secret),
    *(untracked_on_purpose, folder_for_a_file, outside_the_project, prose, task, decision, note),
    *(template, in_the_submodule, nested_repository, committed),
]


def edit_during_the_commit(user, top, name, exit_code=0):
    word = user.word("saved during the commit")
    top.hook("commit-msg", f"echo {word} >> {user.project / name}; exit {exit_code}")
    return word


def clean_a_worktree(user, main, top):
    user.project = main.worktree()
    if user.random.random() < 0.5:
        edit(user, user.project)
        user.project.finish()
        main.ok("land", "T1")
    else:
        main.ok("release", "T1")
    if user.random.random() < 0.4:
        ignored(user, user.project)
    else:
        user.act(most=2)
    return main.ok("clean", "--confirm")


def park_and_clean(user, main, top):
    said = ""
    for round in range(user.random.choice([1, 1, 2])):
        main.ok("claim", "T1")
        edit(user, main) if round else user.act()
        if not round and user.random.random() < 0.3:
            main.write({"src/late": "early\n"})
            edit_during_the_commit(user, top, "src/late")
        said += main.park("--clean", "--summary", f"Round {round}")
        top.hook("commit-msg", "")
    if user.random.random() < 0.3:
        main.run("git", "checkout", "-q", "relay/parked/T001", check=False)
    return said + main.ok("clean", "--confirm")


def eject(user, main, top):
    user.act()
    return main.ok("eject", *user.random.choice([[], ["--all"], ["--all"]]))


def sync_from(user, main, top):
    Folder(top / "../team").write({"rules.md": "The team's"})
    template(user, main)
    user.act()
    return main.ok("sync", "--from", top / "../team")


def work_that_may_collide(user, project):
    names = [user.random.choice(TRACKED), user.fresh(), user.fresh("src/{}.local")]
    project.write(dict.fromkeys(names, "the agent's\n"))
    project.edit(".gitignore", "*.local", "forced.local")


def land(user, main, top):
    tree = main.worktree()
    work_that_may_collide(user, tree)
    tree.finish()
    user.act()
    return main.relay("land", "T1").text


def approve_after_parking(user, main, top):
    main.ok("claim", "T1")
    work_that_may_collide(user, main)
    main.append("verify", "# held\n")
    assert main.done().code == 3
    said = main.park("--clean")
    user.act()
    return said + main.relay("approve", "T1", typed="y\n").text


def fail_in_a_hook(user, main, top):
    main.ok("claim", "T1")
    user.act()
    word = edit_during_the_commit(user, top, user.random.choice(["TASKS.md", "LOG.md"]), 1)
    ended = main.done("--json").json
    if ended["status"] != "uncommitted":
        del user.made[word.encode()]  # It was stopped before the hook ran.
    return str(ended)


COMMANDS = [
    *(clean_a_worktree, clean_a_worktree, park_and_clean, park_and_clean, eject, sync_from),
    *(land, approve_after_parking, fail_in_a_hook),
]


def set_up(top, subfolder):
    top.git("init", "-q", "-b", "main")
    project = Folder(top / subfolder)
    project.write({**dict.fromkeys(TRACKED, "tracked\n"), "src/forced.local": "tracked\n"})
    top.commit()
    project.ok("onboard")
    project.ok("task", "add", "One")
    project.append(".gitignore", "*.local\n")
    project.append(".gitattributes", "*.crlf text\n")
    top.commit()
    if subfolder:
        shutil.rmtree(top / "../library", ignore_errors=True)
        top.add_submodule("app/src/lib", {"v": "1"})


def everything_kept(top, said):
    """What the user can reach: files, the index, branches, and the places that relay named."""
    folders = [top.path, top.path.with_name("shop.worktrees")]
    folders += map(Path, re.findall(r"days in (\S+), as git has no copy", said))
    kept = []
    for folder in folders:
        for path in folder.rglob("*"):
            if path.is_symlink():
                kept.append(bytes(path.readlink()))
            elif path.is_file() and ".git" not in path.relative_to(folder).parts:
                kept.append(path.read_bytes())
    reachable = top.git("rev-list", "--all").split()
    named = [commit for commit in reachable if commit[:12] in said]
    heads = re.findall(r"(?m)^HEAD (\w+)", top.git("worktree", "list", "--porcelain"))
    objects = top.git(
        "rev-list",
        "--objects",
        "--no-object-names",
        "--indexed-objects",
        "--branches",
        *heads,
        *named,
    )
    listing = subprocess.run(
        ["git", "cat-file", "--batch"],
        cwd=top.path,
        input=objects.encode(),
        capture_output=True,
        check=True,
    )
    return b"\0".join([*kept, listing.stdout])


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= 8)) for seed in range(SEEDS)]
)
def test_nothing_of_the_users_is_lost(folder, seed):
    subfolder = random.Random(-seed).choice(["", "app"])
    top = folder.set_up_once(f"random-{subfolder}", lambda top: set_up(top, subfolder))
    main = Folder(top / subfolder)
    user = User(seed, main)
    command = user.random.choice(COMMANDS)

    said = command(user, main, top)

    kept = everything_kept(top, said)
    lost = [kind for content, kind in user.made.items() if content not in kept]
    assert lost == [], f"{command.__name__} said:\n{said}"
