"""Find parts of the work that have a name and nothing behind it, which emptying cannot show."""

import re
from collections.abc import Sequence

from relay.gate.proof.work import WorkParts
from relay.gate.receipt import Proof
from relay.syntax.definitions import Definition
from relay.syntax.source import child, names_in, parts, text
from relay.testing.results import Outcome

_UNWRITTEN = re.compile(r"(?is)pass|\.\.\.|(raise|throw)\b.*(not ?(yet )?implemented|todo).*")


def placeholder(work: WorkParts, red: Sequence[Outcome]) -> Proof | None:
    """For tests that were `red` only since a name was missing.

    Methods are left alone: an abstract one has no body, and an override may not need a parameter.
    """
    project, product = work.candidate.project, work.product
    test_code = "\n".join(project.loose_text(file) for file in {test.file for test in red} if file)
    functions = [function for function in product.functions if "." not in function.name]
    if functions and functions == product.functions and all(map(_is_a_stub, functions)):
        reason = f"{functions[0].label} in {functions[0].source.path} is only a stub"
        return Proof("unproved", reason, "Write it, and test its result")
    for function in functions:
        where = f"{function.label} in {function.source.path}"
        if _is_a_stub(function) and _is_mocked(function, test_code):
            reason = f"{where} is only a stub, which the tests replace with a mock"
            return Proof("unproved", reason, "Write it, and test it with no mock")
        for name in sorted(product.added_parameters(function) & _unused_parameters(function)):
            if re.search(rf"\b{re.escape(name)}=", test_code):
                reason = f"the tests pass `{name}` to {where}, which never uses it"
                return Proof("unproved", reason, f"Test that `{name}` changes the result")
    return None


def _is_a_stub(function: Definition) -> bool:
    body = child(function.node, "body")
    if body is None or "block" not in body.type:
        return False
    return all(_UNWRITTEN.fullmatch(text(statement)) for statement in parts(body))


def _is_mocked(function: Definition, test_code: str) -> bool:
    name = re.escape(function.name)
    return bool(re.search(rf"""(patch|setattr|mock|spyOn|stub).*\b{name}["']""", test_code))


def _unused_parameters(function: Definition) -> set[str]:
    body = child(function.node, "body")
    used = names_in(body) if body else set()
    return set() if "locals" in used else function.parameters - used
