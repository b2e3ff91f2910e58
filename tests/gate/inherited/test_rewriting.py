"""What the product's renames are taken to be, and what they do to an inherited test."""

import pytest

from relay.gate.baseline import Baseline
from relay.gate.inherited.renamed_tests import with_renames
from relay.gate.inherited.tree import restore
from relay.gate.renames import renames_in
from relay.testing.file_kinds import Protection
from relay.workspace.repo import open_repo
from relay.workspace.stage import staging

ADD, SUB = "def add(a, b):\n    return a + b\n", "def sub(a, b):\n    return a - b\n"
PLUS, MINUS = ADD.replace("add", "plus"), SUB.replace("sub", "minus")
ADD_TS, SUB_TS = "export const add = (a, b) => a + b;\n", "export const sub = (a, b) => a - b;\n"
PLUS_TS = ADD_TS.replace("add", "plus")
PY, TS = "tests/test_calc.py", "tests/calc.test.ts"


def judged(repo, before, after):
    """Return the product's renames, and the inherited version of the one test file."""
    repo.commit(before)
    start = repo.head
    repo.commit(after)
    with staging(open_repo(repo.path)) as stage:
        baseline, protection = (
            Baseline(stage, start, repo.git("rev-parse", "HEAD^{tree}")),
            Protection(),
        )
        tree = with_renames(restore(baseline, protection), baseline, protection).tree
        test = stage.show(tree, PY) or stage.show(tree, TS) or b""
        return renames_in(baseline, protection), test.decode()


# Each row: the product before and after; the test before, in the work, and in the inherited run.
REWRITTEN = {
    "two at once, in another order": (
        {"calc.py": ADD + SUB},
        {"calc.py": MINUS + PLUS},
        "from calc import add, sub\nassert add(1, 2) == 3\nassert sub(1, 2) == -1",
        "from calc import minus, plus\nassert plus(1, 2) == 3\nassert minus(1, 2) == -1",
        "from calc import plus as add; from calc import minus as sub;\n"
        "assert add(1, 2) == 3\nassert sub(1, 2) == -1",
    ),
    "into a folder that is no package": (
        {"calc.py": ADD},
        {"calc.py": None, "maths/calc.py": ADD},
        "import calc\nassert calc.add(1, 2) == 3",
        "from maths import calc\nassert calc.add(1, 2) == 3",
        "import maths.calc as calc;\nassert calc.add(1, 2) == 3",
    ),
    "a module becomes a package, and its function moves on": (
        {"calc.py": ADD},
        {"calc.py": None, "calc/__init__.py": "", "calc/core.py": ADD},
        "from calc import add",
        "from calc.core import add",
        "from calc.core import add as add;",
    ),
    "split in two": (
        {"calc.py": ADD + SUB},
        {"calc.py": None, "up.py": ADD, "down.py": SUB},
        "import calc\nassert calc.add(1, 2) > calc.sub(1, 2)",
        "import up, down\nassert up.add(1, 2) > down.sub(1, 2)",
        "import down as calc; import up as moved_calc_up_py;\n"
        "assert moved_calc_up_py.add(1, 2) > calc.sub(1, 2)",
    ),
    "a star import, beside a message and a keyword": (
        {"calc.py": ADD},
        {"calc.py": PLUS},
        "from calc import *\nassert add(1, 2) == f(add=3, say='add')",
        "from calc import *\nassert plus(1, 2) == f(plus=3, say='plus')",
        "from calc import *\nassert plus(1, 2) == f(add=3, say='add')",
    ),
    "only the target of a patch": (
        {"calc.py": ADD},
        {"calc.py": PLUS},
        "monkeypatch.setattr('calc.add', 'add')",
        "monkeypatch.setattr('calc.plus', 'plus')",
        "monkeypatch.setattr('calc.plus', 'add')",
    ),
    "a fake's method": (
        {"calc.py": "class Calc:\n    def add(self, a):\n        return a\n"},
        {"calc.py": "class Calc:\n    def plus(self, a):\n        return a\n"},
        "class Fake:\n    def add(self, a): ...",
        "class Fake:\n    def plus(self, a): ...",
        "class Fake:\n    def plus(self, a): ...",
    ),
    "a library that is named as our module was": (
        {"tools/json.py": ADD},
        {"tools/json.py": None, "tools/sums.py": ADD},
        "import json\nimport tools.json as ours",
        "import json\nimport tools.sums as ours",
        "import json\nimport tools.sums as ours;",
    ),
    "a function that was there before is no new name": (
        {"calc.py": ADD + PLUS},
        {"calc.py": PLUS},
        "from calc import add\nassert add(1, 2) == 3",
        "from calc import plus\nassert plus(1, 2) == 3",
        "from calc import add\nassert add(1, 2) == 3",
    ),
    "a module that was moved and copied": (
        {"calc.py": ADD},
        {"calc.py": None, "maths.py": ADD.replace("+", "-"), "old.py": ADD},
        "import calc\nassert calc.add(1, 2) == 3",
        "import old\nassert old.add(1, 2) == 3",
        "import calc\nassert calc.add(1, 2) == 3",
    ),
    "under an alias, with its body edited": (
        {"calc.py": ADD},
        {"calc.py": PLUS.replace("a + b", "sum([a, b])")},
        "from calc import add as f",
        "from calc import plus as f",
        "from calc import plus as f;",
    ),
    "through a helper of the tests": (
        {"calc.py": ADD, "tests/helper.py": "from calc import add"},
        {"calc.py": PLUS, "tests/helper.py": "from calc import plus"},
        "from helper import add",
        "from helper import plus",
        "from helper import add",
    ),
    "an assertion that is named as our function was": (
        {"calc.ts": "export const equal = (a, b) => a == b;"},
        {"calc.ts": "export const ok = (a, b) => a == b;"},
        "assert.equal(1, 2)",
        "assert.ok(1, 2)",
        "assert.equal(1, 2)",
    ),
    "a key that is read or unpacked": (
        {"calc.ts": ADD_TS},
        {"calc.ts": PLUS_TS},
        'import { add } from "../calc";\nconst { add: sum } = f(body.add, { add });',
        'import { plus } from "../calc";\nconst { plus: sum } = f(body.plus, { plus });',
        'import { plus as add } from "../calc";\nconst { add: sum } = f(body.add, { add });',
    ),
    "a mock's shorthand, a spy and a late import": (
        {"calc.ts": ADD_TS},
        {"calc.ts": PLUS_TS},
        'vi.mock("../calc", () => ({ add }));\njest.spyOn(calc, "add");\n'
        'const { add: real } = await import("../calc");',
        "",
        'vi.mock("../calc", () => ({ plus: add }));\njest.spyOn(calc, "plus");\n'
        'const { plus: real } = await import("../calc");',
    ),
    "a type, a default and an alias": (
        {"src/calc.ts": f"export interface Sum {{}}\n{SUB_TS}export default sub;"},
        {
            "src/calc.ts": None,
            "src/maths/ops.ts": f"export interface Sum {{}}\n{SUB_TS}export default sub;",
        },
        'import sub, { type Sum } from "@/calc";',
        'import sub, { type Sum } from "@/maths/ops";',
        'import { default as sub } from "../src/maths/ops"; '
        'import type { Sum as Sum } from "../src/maths/ops";',
    ),
}


@pytest.mark.parametrize("name", REWRITTEN)
def test_only_the_products_renames_are_applied(repo, name):
    before, after, old, own, inherited = REWRITTEN[name]
    path = PY if next(iter(before)).endswith(".py") else TS

    assert judged(repo, {**before, path: old}, {**after, path: own})[1] == inherited


def test_renames_that_no_test_shows_are_found_and_new_code_is_none(repo):
    before = {"shop/__init__.py": "", "shop/calc.py": ADD, "shop/old.py": "def gone():\n    pass\n"}
    after = {"store/__init__.py": "", "store/calc.py": PLUS, "store/new.py": SUB}

    renames, _ = judged(repo, before, dict.fromkeys(before) | after)

    assert renames.names == {"add": "plus"}
    assert renames.files == {
        "shop/__init__.py": "store/__init__.py",
        "shop/calc.py": "store/calc.py",
    }
