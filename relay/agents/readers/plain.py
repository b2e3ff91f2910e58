"""The output of any program. Its text means nothing to relay; only its exit code does."""

from relay.agents.account import Account, ToolError
from relay.agents.readers.base import Reader
from relay.agents.readers.values import KEPT_CHARACTERS, end

# EX_TEMPFAIL in sysexits.h.
LIMIT_EXIT_CODE = 75
# A character takes at most four bytes. With one more than is kept, `end` sees that there is a cut.
_KEPT_BYTES = 4 * (KEPT_CHARACTERS + 1)


class PlainOutput(Reader):
    """Keeps the end of what was printed."""

    def __init__(self) -> None:
        super().__init__()
        self._printed = b""

    def feed(self, data: bytes) -> None:
        self._printed = (self._printed + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]
        self.account.last_words = end(self._printed.decode(errors="replace"))

    def finish(self, exit_code: int | None = None, stderr: str = "") -> Account:
        # A program that crashes says why on stderr, which is then the last that it printed.
        if exit_code or not self.account.last_words:
            self.feed(f"\n{stderr}".encode(errors="replace"))
        if exit_code == LIMIT_EXIT_CODE:
            message = f"exit code {LIMIT_EXIT_CODE}"
            self.account.error = ToolError(cause="limit", message=message)
        self.account.is_final = True
        return self.account
