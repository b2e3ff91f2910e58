"""Read what coding tools print and store. There is one module for each tool."""

from relay.agents.account import Account


class Reader:
    """Is fed a tool's output in pieces of any size, and keeps its account up to date."""

    def __init__(self) -> None:
        self.account = Account()

    def feed(self, data: bytes) -> None:
        """Take the next piece of standard output."""

    def finish(self, exit_code: int | None = None, stderr: str = "") -> Account:
        """There is no more. `stderr` is the end of it; `exit_code` is None if relay stopped it."""
        return self.account


def output_reader(tool: str | None) -> Reader:
    """For the output of a tool that runs without a screen; with None, of any other program."""
    return Reader()
