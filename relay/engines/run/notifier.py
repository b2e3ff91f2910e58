"""Send text to the Apprise URLs in RELAY_NOTIFY, so that no failure or hang reaches the run.

A URL is a secret, and so is what Apprise logs about it. It is named only by its place in the list.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING

from relay.workspace.process import NOTIFY_VARIABLE

if TYPE_CHECKING:
    from apprise import Apprise

_SECONDS_AT_THE_END = 5
_MOST_IN_ONE_MESSAGE = 10


class Notifier:
    """Sends texts to some URLs, each in its own thread, so that one that hangs delays no other."""

    def __init__(self, urls: Sequence[str], title: str, warn: Callable[[str], None]) -> None:
        services, problems = services_for(urls)
        for problem in problems:
            warn(problem)
        self._senders = [_Sender(name, service, title, warn) for name, service in services.items()]

    def send(self, text: str) -> None:
        """Queue a text and return. Texts that wait for the same URL go out as one message."""
        for sender in self._senders:
            sender.outbox.put(text)

    def close(self) -> None:
        """Wait a few seconds at most for what has not gone out yet."""
        deadline = time.monotonic() + _SECONDS_AT_THE_END
        for sender in self._senders:
            sender.outbox.put(None)
        for sender in self._senders:
            sender.join(max(0, deadline - time.monotonic()))
            if sender.is_alive():
                sender.warn_of_a_failure()


def services_for(urls: Sequence[str]) -> tuple[dict[str, Apprise], list[str]]:
    """Return a service for each URL that Apprise takes, by name, and a notice for each other."""
    if not urls:
        return {}, []
    import logging

    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True
    # Otherwise Apprise sends from a pool of threads, for which Python waits before it exits.
    asset = AppriseAsset(async_mode=False, service_timeout=0)
    services, problems = {}, []
    for number, url in enumerate(urls, 1):
        name, service = f"URL {number} of {NOTIFY_VARIABLE}", Apprise(asset=asset)
        with suppress(Exception):  # Its text might hold the URL.
            if plugin := Apprise.instantiate(url, asset=asset):
                service.add(plugin)
        if service:
            services[name] = service
        else:
            problems.append(
                f"Apprise does not understand {name}, so it gets no messages. "
                "https://appriseit.com/services/ shows how to write each service's URL."
            )
    return services, problems


class _Sender(threading.Thread):
    """Sends what is put in its `outbox` to one URL, until it finds None there."""

    def __init__(
        self, name: str, service: Apprise, title: str, warn: Callable[[str], None]
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.outbox: SimpleQueue[str | None] = SimpleQueue()
        self._service = service
        self._title = title
        self._warn = warn
        self.start()

    def run(self) -> None:
        while True:
            waiting = [self.outbox.get()]
            while not self.outbox.empty():
                waiting.append(self.outbox.get())
            texts = [text for text in waiting if text]
            for first in range(0, len(texts), _MOST_IN_ONE_MESSAGE):
                self._send("\n".join(texts[first : first + _MOST_IN_ONE_MESSAGE]))
            if None in waiting:
                return

    def warn_of_a_failure(self) -> None:
        self._warn(
            f"A message to {self.name} was not delivered. "
            "Check that URL, and that this machine can reach its service."
        )

    def _send(self, body: str) -> None:
        with suppress(Exception):  # Its text might hold the URL.
            if self._service.notify(body, self._title, body_format="text"):
                return
        self.warn_of_a_failure()
