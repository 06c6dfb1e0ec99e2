"""A model that a test can hold in the middle of a call."""

import threading

from tests.known import risk


class Held:
    def __init__(self, rename=None):
        self._rename, self._is_free = rename or {}, threading.Event()
        self.entered, self.calls = threading.Event(), 0
        self.error = None
        self.release()

    def hold(self):
        self._is_free.clear()
        self.entered.clear()
        self.calls = 0

    def release(self):
        self._is_free.set()

    def __call__(self, rows):
        self.calls += 1
        self.entered.set()
        self._is_free.wait(60)
        if self.error:
            raise self.error
        return risk(rows.rename(columns=self._rename))
