"""Small pieces of wording."""

from collections.abc import Iterable


def clip(text: str, size: int) -> str:
    """The text on one line, in at most `size` bytes of UTF-8."""
    line = " ".join(text[: size * 4].split()).encode(errors="replace")
    if len(line) <= size and len(text) <= size * 4:
        return line.decode()
    return line[: max(0, size - 3)].decode(errors="ignore") + "…"


def indented(text: str) -> str:
    """Text of several lines, kept apart from relay's own."""
    return text.replace("\n", "\n  > ")


def fenced(text: str, language: str = "") -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def bullets(items: Iterable[str], most: int = 20) -> list[str]:
    listed = [f"- {item}" for item in items]
    return listed if len(listed) <= most else [*listed[:most], f"- … and {len(listed) - most} more"]


def lines(*parts: object) -> str:
    """The parts that are not empty, one to a line."""
    return "\n".join(str(part) for part in parts if part)
