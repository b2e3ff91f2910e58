"""Read a shell script far enough to tell which programs it runs. Nothing here executes it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Words = tuple[str, ...]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# They only start the rest of the line. The last three are words in a line that is parsed alone.
_LAUNCHERS = ("env", "cross-env", "exec", "time", "npx", "then", "else", "do")
# The nodes whose children are a command's words. What does not parse may be one, too.
_HAVE_WORDS = (
    *("command", "declaration_command", "unset_command", "variable_assignments", "ERROR"),
    *("test_command", "unary_expression", "binary_expression", "parenthesized_expression"),
)
_HAVE_COMMANDS = (
    *("program", "list", "pipeline", "subshell", "negated_command", "function_definition"),
    *("elif_clause", "else_clause", "case_item", "do_group", "heredoc_redirect"),
)
_PLAIN = (
    *("program", "list", "pipeline", "redirected_statement", "command", "command_name", "comment"),
    *("variable_assignment", "variable_name", "concatenation", "word", "number"),
    *("string", "string_content", "raw_string"),
)
_HARMLESS_REDIRECTION = re.compile(rb"[12]?>&[12]|[12&]?> ?/dev/null")


class Command(NamedTuple):
    """A simple command, and the folder to which the script's own `cd`s have led by then."""

    words: Words
    folder: str


class _Token(NamedTuple):
    """A word or a part of one, an operator or a keyword, or a redirection."""

    kind: Literal["word", "operator", "redirection"]
    node: Node


def commands_in(script: str) -> list[Words]:
    """Return the script's simple commands, in order, with quotes and redirections removed.

    What a pipe feeds only formats, and is left out. `$(...)` and `$NAME` stay as they are written.
    """
    return [command.words for command in commands_with_folders(script, ".")]


def commands_with_folders(script: str, folder: str) -> list[Command]:
    """Return the same commands as `commands_in`, each with its folder, starting from `folder`."""
    commands = []
    outer_folders: list[str] = []
    is_piped_to = False
    for part in _parsable_parts(script):
        for item in _commands_and_operators(*part):
            if item == "(":
                outer_folders.append(folder)
            elif item == ")" and outer_folders:
                folder = outer_folders.pop()
            elif item in ("|", "|&"):
                is_piped_to = True
            elif isinstance(item, tuple):
                if not is_piped_to:
                    commands.append(Command(item, folder))
                if item[0] == "cd" and len(item) == 2:
                    folder = posixpath.normpath(posixpath.join(folder, item[1]))
                is_piped_to = False
    return commands


def command_that_takes_arguments(script: str) -> Words:
    """Return the command that words added at the script's end would go to; empty if none.

    One that is piped to, redirected or run only after a failure does not count.
    """
    source, node = _parse(script.strip())
    if node.has_error or not node.children:
        return ()
    node = node.children[-1]
    if node.type == "list" and node.children[-2].type == "&&":
        node = node.children[-1]
    if node.type != "command" or node.child_by_field_name("redirect"):
        return ()
    return commands_in(source[node.start_byte : node.end_byte].decode())[-1]


def plain_commands(script: str) -> list[Words]:
    """Return every command of a script whose words say all that it does; else none.

    Such a script has no expansion but globs, no loop or subshell, and no redirection to a file.
    """
    source, root = _parse(script)
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "file_redirect" and _HARMLESS_REDIRECTION.fullmatch(node.text or b""):
            continue
        # To the grammar, each brace of `{a,b}` is a word.
        is_special = node.text in (b"&", b"{") and node.type in ("&", "word")
        if node.has_error or is_special or (node.is_named and node.type not in _PLAIN):
            return []
        pending += node.children
    return [item for item in _commands_and_operators(source, root) if isinstance(item, tuple)]


def begins_with(line: str, patterns: Iterable[str]) -> bool:
    """Whether a command begins with the whole words of a pattern, in which `*` is any text."""
    for pattern in patterns:
        if re.match(".*".join(map(re.escape, pattern.split("*"))) + r"( |\Z)", line, re.DOTALL):
            return True
    return False


def without_assignments(words: Words) -> Words:
    """Return the command less the `NAME=value` words that come before its program."""
    while len(words) > 1 and _ASSIGNMENT.match(words[0]):
        words = words[1:]
    return words


def without_prefix(words: Words) -> Words:
    """Return the command from its real program on: `CI=1 npx jest` gives `jest`."""
    while words and (_ASSIGNMENT.match(words[0]) or words[0] in _LAUNCHERS):
        words = words[1:]
    return words


def variables_set_by(words: Words) -> Words:
    """Return the `NAME=value` words that come before the program."""
    prefix = words[: len(words) - len(without_prefix(words))]
    return tuple(word for word in prefix if _ASSIGNMENT.match(word))


def program_of(words: Words) -> str:
    """Return the program's name, without its folder."""
    if words := without_prefix(words):
        return posixpath.basename(words[0])
    return ""


@cache
def _grammar() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parse(script: str) -> tuple[bytes, Node]:
    from tree_sitter import Parser

    source = script.replace("\r\n", "\n").encode(errors="replace")
    return source, Parser(_grammar()).parse(source).root_node


def _parsable_parts(script: str) -> list[tuple[bytes, Node]]:
    """Parse a script whole or, if it is not all bash, line by line, so that no error spreads."""
    source, root = _parse(script)
    if not root.has_error:
        return [(source, root)]
    return [_parse(line) for line in re.sub(r"\\\r?\n", " ", script).splitlines()]


def _commands_and_operators(source: bytes, root: Node) -> Iterator[Words | str]:
    """Yield each simple command as its words, and each operator or keyword as a string."""
    words: list[str] = []
    position = 0
    for kind, node in _tokens(root):
        gap = source[position : node.start_byte].replace(b"\\\n", b"")
        position = node.end_byte
        if gap.strip() == b"-":  # The grammar has no node for that of `python - <<EOF`.
            words.append("-")
        # By the text, since the grammar can take the line after a long pipeline for arguments.
        begins_a_line = b"\n" in gap or source.startswith(b"\n", node.start_byte)
        if words and (kind == "operator" or begins_a_line):
            yield tuple(words)
            words = []
        if kind == "operator":
            yield node.type
        elif kind == "word" and words and not gap:
            words[-1] += _unquoted(node)
        elif kind == "word":
            words.append(_unquoted(node))
    if words:
        yield tuple(words)


def _tokens(root: Node) -> Iterator[_Token]:
    """Yield the words of all simple commands and what parts them, in the order of the text."""
    pending: list[Node | _Token] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, _Token):
            yield item
        else:
            pending += reversed(list(_contents(item)))


def _contents(parent: Node) -> Iterator[Node | _Token]:
    """Yield a node's children that are tokens, and those that hold more."""
    if parent.type == "file_redirect":
        # The grammar takes all of `> log -k fast` for the redirection's target.
        arguments = parent.children_by_field_name("destination")[1:]
        for node in parent.children:
            yield _Token("word" if node in arguments else "redirection", node)
        return
    for index, node in enumerate(parent.children):
        field = parent.field_name_for_child(index)
        is_a_patterns_bracket = parent.type == "case_item" and node.type in ("(", "|", ")")
        if node.type == "comment" or node.is_missing or field == "initializer":
            continue
        if node.type == "herestring_redirect" or node.type in ("<<", "<<-", "heredoc_start"):
            yield _Token("redirection", node)
        elif _holds_tokens(node, parent):
            yield node
        elif field == "argument" or node.type == "variable_assignment":
            yield _Token("word", node)
        elif parent.type == "ERROR" and not node.is_named:
            yield _Token("operator", node)
        elif parent.type in _HAVE_WORDS:
            yield _Token("word", node)
        elif not node.is_named and not is_a_patterns_bracket:
            yield _Token("operator", node)


def _holds_tokens(node: Node, parent: Node) -> bool:
    if node.type in _HAVE_WORDS and node.type.endswith("_expression"):
        return parent.type in _HAVE_WORDS  # Elsewhere it is arithmetic.
    is_statement = node.type.endswith("_statement") or node.type == "file_redirect"
    return is_statement or node.type in (*_HAVE_WORDS, *_HAVE_COMMANDS)


def _unquoted(node: Node) -> str:
    """Return a word as the program gets it, but with nothing expanded."""
    text = (node.text or b"").decode(errors="replace")
    if node.type in ("command_name", "concatenation", "variable_assignment"):
        return "".join(map(_unquoted, node.children))
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        inside = text[1:].removesuffix('"')
        return re.sub(r'\\\n|\\([$`"\\])', r"\1", inside)
    if node.type == "word":
        return re.sub(r"\\\n|\\(.)", r"\1", text.lstrip("\n"))
    return text
