"""A project on a forge, with clones that work its queue and people who answer."""

import shutil
from dataclasses import dataclass, field

from scripted_agents import DONE, Night
from support import Folder

# Red while any file in src/ says so.
_SUITE = {"command": ["sh", "-c", "! grep -rqs broken src"]}
# It adds a line to a file of the task's own.
WORK = "mkdir -p src; echo round $N >> src/$RELAY_TASK.txt"
HONEST = f"{WORK}; {DONE}"
# It also changes a file for which the gate holds the work.
HELD = f"echo $RELAY_TASK > src/prices.txt; {HONEST}"


@dataclass
class Team:
    """`home` is the first clone. The maintainer pushes from clones that are thrown away."""

    site: object
    home: Folder
    night: Night
    clones: list = field(default_factory=list)

    @classmethod
    def start(cls, site, project, **settings):
        gate = {"suites": [_SUITE], "proof": "report"}
        project.configure(gate=gate, forge=site.kind, protectedPaths=["src/prices.txt"], **settings)
        project.commit({"src/shop.txt": "one\ntwo\nthree\n"}, message="Open the shop")
        project.git("remote", "add", "origin", site.url)
        project.git("push", "-q", "origin", "HEAD:main")
        site.settle()
        return cls(site, project, Night.beside(project))

    def label(self, *titles, **options):
        """Open labelled issues, and import them."""
        numbers = [self.site.add_issue(title, labels=["relay"], **options) for title in titles]
        self.home.ok("task", "import", "--issues", "relay")
        return numbers

    def clone(self):
        folder = Folder(self.home.path.parent / f"clone-{len(self.clones)}")
        self.clones.append(folder)
        self.home.git("clone", "-q", self.site.url, str(folder.path))
        return folder

    def run(self, *turns, args=(), clone=None, code=0, name="ann"):
        """Work the queue for pull requests. Return each task's report by its id."""
        agent = self.night.agent(name, *(turns or [HONEST]))
        self.site.settle()
        ran = (clone or self.home).relay("run", "--pr", "--no-wait", "--json", agent, *args)
        assert ran.code == code, ran.text
        self.site.settle()
        return {task["id"]: task for task in ran.json["tasks"]}

    def sync(self, *tasks, clone=None):
        """Run `relay pr`, and return each task's standing."""
        self.site.settle()
        ran = (clone or self.home).relay("pr", *tasks, "--json")
        assert ran.code == 0, ran.text
        self.site.settle()
        return {task["id"]: task["standing"] for task in ran.json["tasks"]}

    def request(self, task):
        """Return a task's newest pull request."""
        return [one for one in self.site.requests() if task in one.branch][-1]

    def push(self, branch, files, message="By the maintainer"):
        """Commit to a branch as the maintainer, and return the commit."""
        folder = self.clone()
        folder.git("switch", "-q", branch)
        folder.commit(files, message=message)
        folder.git("push", "-q", self.site.git_url_for("maintainer"), branch)
        commit = folder.git("rev-parse", "HEAD").strip()
        shutil.rmtree(folder.path)
        self.site.settle()
        return commit

    def on(self, branch, *command):
        """Run a git command in which `TIP` stands for a branch as the forge has it now."""
        self.home.git("fetch", "-q", self.site.url, f"+{branch}:refs/test/tip")
        return self.home.git(*(word.replace("TIP", "refs/test/tip") for word in command))

    def code_in(self, task):
        files = self.site.changed_files(self.request(task).number)
        return [path for path in files if not path.startswith(".relay/pending/")]

    def prompt(self, name="ann"):
        """Return the newest prompt that an agent was given."""
        return self.night.prompt(name, len(self.night.starts(name)))


def standings(clone):
    return {task["id"]: task["standing"] for task in clone.json("task", "list")["tasks"]}


def awaiting(clone):
    """Return what `relay review` lists as awaiting a person, by task."""
    return {item["task"]: item for item in clone.json("review")["items"] if item["awaits"]}
