"""Small pieces of wording."""

from collections.abc import Iterable


def clip(text: str, size: int, *, keep_lines: bool = False) -> str:
    """The text in at most `size` bytes of UTF-8; unless `keep_lines`, on one line."""
    beginning = text[: size * 4]  # The text may be huge; this much allows for runs of spaces.
    line = (beginning if keep_lines else " ".join(beginning.split())).encode(errors="replace")
    if len(line) <= size and len(beginning) == len(text):
        return line.decode()
    room = max(0, size - len("…".encode()))
    return line[:room].decode(errors="ignore") + "…"


def clip_lines(text: str, size: int) -> str:
    """Text of several lines, `indented`, in at most `size` bytes."""
    return clip(indented(text), size, keep_lines=True)


def indented(text: str) -> str:
    """Text of several lines, kept apart from relay's own."""
    return text.replace("\n", "\n  > ")


def counted(count: int, noun: str, plural: str = "") -> str:
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def bullets(items: Iterable[str], most: int = 20) -> list[str]:
    listed = [f"- {item}" for item in items]
    if len(listed) <= most:
        return listed
    return [*listed[:most], f"- … and {len(listed) - most} more"]


def titled(title: str, rows: list[str]) -> str:
    """The rows under a title; nothing at all if there are no rows."""
    if not rows:
        return ""
    return lines(title, *rows)


def lines(*parts: object) -> str:
    """The parts that are not empty, one to a line."""
    return "\n".join(str(part) for part in parts if part)
