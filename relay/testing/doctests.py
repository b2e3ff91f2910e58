"""Put back the doctests of a Python module, and leave its code as it is."""

import ast
import re
from collections.abc import Iterator

_EXAMPLE = re.compile(r"(?m)^ *>>>.*(?:\n *(?!>>>)\S.*)*")


def with_examples_of(old: str, new: str) -> str:
    """The new source with each old docstring whose examples were changed or taken out."""
    try:
        old_docstrings = dict(_docstrings(ast.parse(old), ""))
        new_docstrings = list(_docstrings(ast.parse(new), ""))
    except SyntaxError:  # The project's Python may be newer than relay's.
        return new
    # A function that was renamed gets its examples back too. Renamed ones keep their order.
    new_names = [name for name, docstring in new_docstrings if _examples(docstring)]
    lost = [
        name
        for name, one in old_docstrings.items()
        if _examples(one) and name not in dict(new_docstrings)
    ]
    gained = [name for name in new_names if name not in old_docstrings]
    if len(lost) == len(gained):
        old_docstrings |= {
            name: old_docstrings[was] for was, name in zip(lost, gained, strict=True)
        }
    lines = new.encode().splitlines(keepends=True)
    for name, docstring in reversed(new_docstrings):
        inherited = old_docstrings.get(name)
        if inherited is None or _examples(inherited) <= _examples(docstring):
            continue
        assert docstring.end_lineno is not None
        # The columns that `ast` gives count bytes.
        before = lines[docstring.lineno - 1][: docstring.col_offset]
        after = lines[docstring.end_lineno - 1][docstring.end_col_offset :]
        literal = repr(inherited.value).encode()
        lines[docstring.lineno - 1 : docstring.end_lineno] = [before + literal + after]
    return b"".join(lines).decode()


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, ast.Constant]]:
    """Each docstring, in the order of the file, with the dotted name of what it describes."""
    for position, child in enumerate(getattr(node, "body", ())):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _docstrings(child, f"{name}.{child.name}")
        elif position == 0 and isinstance(child, ast.Expr):
            literal = child.value
            if isinstance(literal, ast.Constant) and isinstance(literal.value, str):
                yield name, literal


def _examples(docstring: ast.Constant) -> set[str]:
    return {" ".join(example.split()) for example in _EXAMPLE.findall(str(docstring.value))}
