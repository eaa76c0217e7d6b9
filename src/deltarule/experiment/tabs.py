"""Which of the tabs that show one link may answer."""

import threading
from math import inf
from time import monotonic

SILENCE_SECONDS = 10
"""A page in sight calls every two seconds. After this long without a call it is gone."""


class HeldElsewhere(Exception):
    """Another tab holds the session."""


class Holder:
    """Opening a link never displaces a tab that is in use, unless the participant asks for it."""

    def __init__(self) -> None:
        self._tab: str | None = None
        self._heard = -inf
        self._lock = threading.Lock()

    @property
    def is_in_sight(self) -> bool:
        return monotonic() - self._heard < SILENCE_SECONDS

    def take(self, tab: str, insist: bool = False) -> None:
        with self._lock:
            if tab != self._tab and self.is_in_sight and not insist:
                raise HeldElsewhere
            self._tab, self._heard = tab, monotonic()

    def keep(self, tab: str, in_sight: bool = True) -> None:
        """After a restart nobody holds the session, and the first tab to call gets it."""
        with self._lock:
            if self._tab not in (None, tab):
                raise HeldElsewhere
            self._tab, self._heard = tab, monotonic() if in_sight else -inf
