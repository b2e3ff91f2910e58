"""Hide the secrets in text that arrives in pieces, such as a program's output."""

from relay.secrets.known import KnownSecrets
from relay.secrets.shapes import LONGEST_SECRET, with_spans_hidden

# No more of a line than this is kept waiting for its end.
_LONGEST_LINE = 1024 * 1024


class StreamRedactor:
    """Gives a text back line by line without its secrets, wherever its pieces were cut."""

    def __init__(self, known: KnownSecrets) -> None:
        self._known = known
        # The end of what was given back. A private key is recognised by an earlier line.
        self._before = ""
        self._waiting = ""

    def feed(self, piece: str) -> str:
        """Take the next piece, and return what can be shown so far."""
        self._waiting += piece
        if len(self._waiting) > _LONGEST_LINE:
            return self._give_back(len(self._waiting) - LONGEST_SECRET)
        return self._give_back(self._waiting.rfind("\n") + 1)

    def finish(self) -> str:
        """Return the rest, once no more will come."""
        return self._give_back(len(self._waiting))

    def _give_back(self, length: int) -> str:
        if not length:
            return ""
        text, start = self._before + self._waiting, len(self._before)
        end = start + length
        spans = [
            span._replace(start=max(span.start - start, 0), end=span.end - start)
            for span in self._known.spans_with_shapes(text)
            if span.start < end and span.end > start
        ]
        self._before, self._waiting = text[:end][-LONGEST_SECRET:], text[end:]
        return with_spans_hidden(text[start:end], spans)
