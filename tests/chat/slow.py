"""A model that is slow while a file named `slow` exists, and counts its calls in that file."""

import time
from pathlib import Path

from tests.known import risk


def model(rows):
    if Path("slow").exists():
        with Path("slow").open("a") as calls:
            calls.write(".")
        time.sleep(1)
    return risk(rows.set_axis(["debt", *rows.columns[1:]], axis=1))
