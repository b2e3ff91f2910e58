"""A grade claims only what was checked, and the receipt has plain facts about the new code."""

import pytest
from proof_cases import CAP_PY, CAP_TS, CAPS_PY, CAPS_TS, FEE_PY, OLD_PY, PROJECTS, also, py, ts
from proof_steps import claimed_with, evidence, work_on
from stacks import lend_node_tools, package
from support import need, posix_only

pytestmark = posix_only
slow = pytest.mark.slow

REFUND_PY = "def refund(cents):\n    # TODO: part refunds\n    raise NotImplementedError(cents)"
REFUND_TS = 'export function refund() {\n  // TODO: part refunds\n  throw new Error("Not implemented");\n}'  # fmt: skip


@pytest.mark.parametrize(
    ("case", "branch"),
    [
        (py(f"{CAP_PY}\n\n\n{REFUND_PY}", *CAPS_PY), "src/fee.py:11 raise NotImplementedError(cents)"),
        pytest.param(ts(f"{CAP_TS}\n{REFUND_TS}", CAPS_TS), 'src/fee.ts:7 throw new Error("Not implemented");', marks=slow),
    ],
)  # fmt: skip
def test_a_function_that_no_test_ran_is_named_as_such_and_not_as_tested(folder, case, branch):
    found = evidence(work_on(folder, case))

    assert found["reason"].endswith("fails without the change, and with `capped` emptied")
    assert found["never_run"] == ["refund"]
    assert found["only_tests_use"] == ["capped", "refund"]
    assert [one.partition(" ")[2] for one in found["unwritten"][:1]] == ["TODO: part refunds"]
    assert found["unwritten"][1:] == [branch]
    review = folder.ok("review")
    assert "done, tested" in review
    assert "- Never run: refund" in review


@slow
@pytest.mark.parametrize("language", ["py", "ts"])
def test_a_function_that_only_another_test_runs_is_not_named_for_this_one(folder, language):
    if language == "py":
        case = py(f"{CAP_PY}\n\n\ndef greet():\n    print('hi')", *CAPS_PY)
        other = "\n\ndef test_other():\n    fee.greet()\n"
    else:
        case = ts(f'{CAP_TS}\nexport const greet = () => console.log("hi");', CAPS_TS)
        other = 'test("other", () => { shop.greet(); });\n'
    case[2][case[1]] += other

    found = evidence(work_on(folder, case))

    assert found["reason"].endswith("with `capped` emptied")
    assert found["never_run"] == []


@slow
def test_a_helper_that_only_an_old_test_runs_has_been_run_and_is_used(folder):
    source = f"def _late(days):\n    return max(0, days)\n\n\n{FEE_PY.replace('max(0, days)', '_late(days)')}"
    case = py("", "assert fee.motto() == 'Hi'")
    case[2]["src/fee.py+"] = ""
    work_on(folder, also(case, {"src/fee.py": f"{source}\n\ndef motto():\n    return 'Hi'\n", "src/page.html": "{{ motto() }}"}))  # fmt: skip

    found = evidence(folder)

    assert (found["proof"], found["never_run"], found["only_tests_use"]) == ("proved", [], [])


@slow
def test_a_todo_that_was_there_before_is_not_the_works(repo):
    claimed_with(repo, PROJECTS["py"] | {"src/fee.py": f"# TODO: leap years\n{FEE_PY}"})
    repo.edit("src/fee.py", "max(0, days) * 20", "20 * max(days, 0)")

    assert evidence(repo)["unwritten"] == []


@slow
def test_a_test_that_probes_disturb_still_counts(folder):
    source = "assert '_relay' not in open(fee.__file__).read()"

    found = evidence(work_on(folder, py(CAP_PY, source, *CAPS_PY)))

    assert (found["proof"], found["never_run"]) == ("proved", [])


ROUTER_PY = """\
ROUTES = {}


def route(path):
    return lambda view: ROUTES.setdefault(path, view)


def get(path):
    return ROUTES[path]() if path in ROUTES else (404, "")
"""
EXPORT_PY = """

def rows():
    return "a,b"


@route("/export")
def export():
    return 200, rows()
"""


@pytest.mark.parametrize(
    ("check", "status"), [("[0] == 200", "red"), pytest.param(" == (200, 'a,b')", "ok", marks=slow)]
)
def test_an_emptied_route_does_not_vouch_for_the_function_behind_it(repo, check, status):
    claimed_with(repo, PROJECTS["py"] | {"src/web.py": ROUTER_PY}, proof="require")
    repo.append("src/web.py", EXPORT_PY)
    repo.append(OLD_PY, f"\n\ndef test_export():\n    import web\n    assert web.get('/export'){check}\n")  # fmt: skip

    result = repo.done("--json").json

    assert result["status"] == status
    assert result["evidence"]["reason"].endswith("with `rows` emptied")


@slow
@pytest.mark.parametrize(
    ("check", "grade", "words"),
    [("[0] == 200", "unknown", "passes with `rows`"), (" == (200, 'a,b')", "proved", "with `rows`, `reply`")],
)  # fmt: skip
def test_nor_does_a_new_helper_that_wraps_its_answer(repo, check, grade, words):
    claimed_with(repo, PROJECTS["py"] | {"src/web.py": ROUTER_PY})
    route = EXPORT_PY.replace("200, rows()", "reply(rows())")
    repo.append("src/web.py", f"{route}\n\ndef reply(body):\n    return 200, body\n")
    repo.append(OLD_PY, f"\n\ndef test_export():\n    import web\n    assert web.get('/export'){check}\n")  # fmt: skip

    found = evidence(repo)

    assert found["proof"] == grade
    assert found["reason"].endswith(f"{words} emptied")


ROUTER_TS = """\
export class Router {
  routes: Record<string, () => unknown> = {};
  on(path: string, view: () => unknown) { this.routes[path] = view; }
  use(other: Router) { Object.assign(this.routes, other.routes); }
  get(path: string) { return { status: path in this.routes ? 200 : 404, body: this.routes[path]?.() }; }
}
export const app = new Router();
app.on("/", () => "home");
"""
TAX_TS = """\
function taxRouter() {
  const router = new Router();
  router.on("/tax", () => 3 * 7);
  return router;
}
app.use(taxRouter());
"""


def claimed_with_a_router(repo):
    need("vitest")
    lend_node_tools(repo)
    test = 'import { app } from "./web";\ntest("home", () => expect(app.get("/").body).toBe("home"));\n'  # fmt: skip
    files = {"package.json": package("vitest run --globals"), ".gitignore": "node_modules\n"}
    claimed_with(repo, {**files, "web.ts": ROUTER_TS, "web.test.ts": test})


@slow
@pytest.mark.parametrize(
    ("check", "grade"), [("status).toBe(200)", "unproved"), ("body).toBe(21)", "proved")]
)
def test_a_function_that_runs_as_the_code_loads_has_its_handlers_emptied(repo, check, grade):
    claimed_with_a_router(repo)
    repo.append("web.ts", TAX_TS)
    repo.append("web.test.ts", f'test("tax", () => expect(app.get("/tax").{check});\n')

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]
    assert found["reason"].endswith("with the function at web.ts:11 emptied")


SERVER_TS = """\
import { createServer } from "node:http";
export const routes: Record<string, Function> = {};
const server = createServer((req, res) => (routes[req.url!] ?? (() => res.writeHead(404).end()))(req, res));
await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening).unref());
export const get = (path: string) => fetch(`http://127.0.0.1:${(server.address() as any).port}${path}`);
"""


@slow
@pytest.mark.parametrize(
    ("check", "grade"),
    [("answer.status).not.toBe(404)", "unproved"), ('await answer.text()).toBe("21")', "proved")],
)
def test_an_emptied_handler_still_answers_so_that_waiting_for_it_is_no_proof(repo, check, grade):
    need("vitest")
    lend_node_tools(repo)
    test = 'import { get } from "./web";\ntest("none", async () => expect((await get("/x")).status).toBe(404));\n'  # fmt: skip
    files = {"package.json": package("vitest run --globals"), ".gitignore": "node_modules\n"}
    claimed_with(repo, {**files, "web.ts": SERVER_TS, "web.test.ts": test})
    repo.append("web.ts", 'routes["/tax"] = (req: any, res: any) => { res.end(`${3 * 7}`); };\n')
    repo.append("web.test.ts", f'test("tax", async () => {{ const answer = await get("/tax"); expect({check}; }});\n')  # fmt: skip

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]


@slow
def test_moved_code_does_not_vouch_for_a_new_handler_beside_it(repo):
    claimed_with_a_router(repo)
    repo.write({"app.ts": f'{ROUTER_TS}app.on("/tax", () => 3 * 7);\n'})
    repo.git("rm", "-q", "web.ts")
    repo.edit("web.test.ts", "./web", "./app")

    found = evidence(repo)

    assert (found["proof"], found["never_run"]) == ("unproved", ["app.ts:9"])


@slow
@pytest.mark.parametrize("runner", ["vitest run --globals", "jest"])
@pytest.mark.parametrize(
    ("old_status", "check", "grade"),
    [(404, "status).toBe(200)", "unproved"), (400, "status).toBe(200)", "unknown"), (404, 'body).toBe("a,b")', "proved")],
)  # fmt: skip
def test_nor_does_an_old_function_that_leads_to_it(repo, runner, old_status, check, grade):
    need("jest", "vitest")
    export, ending = ("export ", "ts") if "vitest" in runner else ("exports.get = ", "js")
    old = f"{export}function get(path) {{\n  return {{ status: {old_status} }};\n}}\n"
    head = 'import { get } from "./web";\n' if ending == "ts" else 'const { get } = require("./web");\n'  # fmt: skip
    web, test = f"web.{ending}", f"web.test.{ending}"
    lend_node_tools(repo)
    files = {web: old, test: f'{head}test("none", () => expect(get("/x").body).toBe(undefined));\n'}
    claimed_with(repo, {"package.json": package(runner), ".gitignore": "node_modules\n", **files})
    repo.edit(web, "  return", '  if (path === "/export") return { status: 200, body: rows() };\n  return')  # fmt: skip
    repo.append(web, 'function rows() {\n  return ["a", "b"].join();\n}\n')
    repo.append(test, f'test("export", () => expect(get("/export").{check});\n')

    found = evidence(repo)

    assert found["proof"] == grade, found["reason"]
    assert found["reason"].endswith("with `rows` emptied")


@slow
def test_a_guard_that_passes_when_emptied_is_not_said_to_fail(folder):
    terms = PROJECTS["py"]["src/terms.py"].replace("return items[0]", "return items and items[0]")
    case = also(py("", "terms.first([])", imports="import terms"), {"src/terms.py": terms})

    found = evidence(work_on(folder, case))

    assert found["reason"].endswith("finds the old code wrong, and runs `first`")


@slow
def test_nor_is_it_when_the_runner_also_runs_its_neighbour_and_that_fails(repo):
    need("node")
    head = 'import test from "node:test";\nimport assert from "node:assert";\n'
    head += 'import { parse } from "./config.js";\n'
    claimed_with(repo, {
        "package.json": '{"type": "module", "scripts": {"test": "node --test"}}\n',
        "config.js": "export function parse(text) {\n  return JSON.parse(text);\n}\n",
        "config.test.js": f'{head}test("plain", () => assert.equal(parse("[81]")[0], 81));\n',
    })  # fmt: skip
    repo.edit("config.js", "return JSON.parse(text);", "try { return JSON.parse(text); } catch { return {}; }")  # fmt: skip
    repo.append("config.test.js", 'test("broken", () => assert.doesNotThrow(() => parse("?")));\n')

    found = evidence(repo)

    assert found["reason"] == "config.test.js::broken finds the old code wrong, and runs `parse`"


@slow
def test_an_acceptance_that_another_test_patches_is_not_said_to_be_the_tasks_own(repo):
    repo.commit({
        "pytest.ini": "[pytest]\npythonpath = .\n",
        "text.py": "def slug(words):\n    return words\n",
        "tests/test_slug.py": 'import text\n\n\ndef test_slug():\n    assert text.slug("a b") == "a-b"\n',
    })  # fmt: skip
    repo.ok("init", "--force", "--preset", "minimal")
    repo.ok("task", "add", "Slugs", "--acceptance", "test:tests/test_slug.py")
    repo.ok("claim", "T1")
    repo.edit("text.py", "return words", "return words.strip()")
    patch = 'import text\n\nold = text.slug\ntext.slug = lambda words: old(words).replace(" ", "-")\n'  # fmt: skip
    repo.write({"tests/test_a.py": f'{patch}\n\ndef test_a():\n    assert text.slug("a") == "a"\n'})

    repo.done()

    assert "changes to the tests, tests/test_slug.py::test_slug passes on" in repo.ok("review")
