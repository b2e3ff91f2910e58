"""Make functions and tests say that they ran.

A probe appends a row to the file that RELAY_TEST_PROBES names: the mark of the test that began
last, a space, and its own mark. The test's mark is kept in a variable of the environment, so that
the programs which a test starts know it too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.syntax.inserting import Insertion, around, as_first_statement
from relay.syntax.source import Source, child, is_a_block, parts

if TYPE_CHECKING:
    from tree_sitter import Node

# The defaults are bound as the file loads, before a test can replace `open` or the environment.
_PYTHON_HELPER = """\
def _relay_probe(mark, is_test, seen=set(), open=open, env=__import__("os").environ,
                 path=__import__("os").environ.get("RELAY_TEST_PROBES")):
    if is_test:
        env["RELAY_TEST_NOW"] = mark
    row = env.get("RELAY_TEST_NOW", "") + " " + mark
    if path and row not in seen:
        seen.add(row)
        with open(path, "a") as rows:
            print(row, file=rows)

"""
# It needs no import, so it suits both kinds of module, and a function that is sent to a browser.
_JAVASCRIPT_PROBE = """((all, mark, isTest) => {
const node = all.process;
if (!node || !node.getBuiltinModule || !node.env.RELAY_TEST_PROBES) return;
if (isTest) node.env.RELAY_TEST_NOW = mark;
const row = (node.env.RELAY_TEST_NOW || "") + " " + mark, seen = all.Symbol.for(row);
if (all[seen]) return;
all[seen] = true;
node.getBuiltinModule("fs").appendFileSync(node.env.RELAY_TEST_PROBES, row + "\\n");
})""".replace("\n", " ")


def probe(source: Source, function: Node, mark: str, *, is_test: bool) -> list[Insertion]:
    """Return the insertions that make a function report its mark. The file needs `helper` too."""
    if (body := child(function, "body")) is None:
        return []
    if source.is_python:
        call = f'_relay_probe("{mark}", {is_test})'
    else:
        call = f'{_JAVASCRIPT_PROBE}(globalThis, "{mark}", {str(is_test).lower()})'
    if is_a_block(body):
        return as_first_statement(source, body, call)
    return around(body, f"({call} {'or' if source.is_python else '||'} (", "))")


def helper(source: Source) -> list[Insertion]:
    """Return the insertion that defines what a file's probes call."""
    if not source.is_python:
        return []
    code = [node for node in parts(source.root) if node.type != "future_import_statement"]
    return [Insertion(code[0].start_byte, _PYTHON_HELPER)]
