"""A person's terminal: relay on a real pseudo-terminal, and the screen that it draws."""

import os
import sys
import termios
import time

import pexpect
import pyte

ENTER = "\r"


class Terminal:
    def __init__(self, project, *args, rows=40, columns=120):
        environment = {**os.environ, "TERM": "xterm", "LANG": "C.UTF-8"}
        for name in ("COLUMNS", "LINES"):
            environment.pop(name, None)
        self._child = pexpect.spawn(
            sys.executable,
            ["-m", "relay", *args],
            cwd=project.path,
            env=environment,
            dimensions=(rows, columns),
        )
        self._screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self._screen.write_process_input = self._child.send
        self._stream = pyte.ByteStream(self._screen)

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    @property
    def text(self):
        """All that was printed, with what has scrolled off the screen."""
        columns = range(self._screen.columns)
        above = ("".join(row[x].data for x in columns).rstrip() for row in self._screen.history.top)
        return "\n".join((*above, self.screen))

    def wait_for(self, text, seconds=60):
        """Wait until the last lines of the screen have a text, and relay reads single keys."""
        deadline = time.monotonic() + seconds
        while (
            self._read() or text not in "".join(self.screen.split("\n")[-2:]) or self._reads_lines
        ):
            assert time.monotonic() < deadline and self._child.isalive(), self.text
        return self.screen

    def press(self, keys):
        self._child.send(keys)
        self._read(seconds=2)

    def write(self, words):
        """Paste some words at a prompt, and end them."""
        self.wait_for(":")
        self.press(f"\x1b[200~{words}\x1b[201~{ENTER}")

    def wait_for_a_question(self, question, seconds=120):
        deadline = time.monotonic() + seconds
        while self._read() or question not in self.screen.rpartition("\n")[2]:
            assert time.monotonic() < deadline and self._child.isalive(), self.text

    def close(self):
        """Hang up, as when the terminal's window is closed."""
        self._child.close()

    def end(self, seconds=180):
        """Wait for relay to exit, and return its code."""
        deadline = time.monotonic() + seconds
        while self._read() or self._child.isalive():
            assert time.monotonic() < deadline, self.text
        self._child.close()
        return self._child.exitstatus

    @property
    def _reads_lines(self):
        return termios.tcgetattr(self._child.child_fd)[3] & termios.ICANON

    def _read(self, seconds=0.1):
        try:
            self._stream.feed(self._child.read_nonblocking(65_536, timeout=seconds))
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        return True
