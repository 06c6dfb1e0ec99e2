"""Pages whose code is run, and whose output is real. Run this module to write their output again.

A page's Python blocks are one program. What a block prints is in the text block that follows it.
"""

import contextlib
import io
import re
import tempfile
import textwrap

from tests.conftest import ROOT

TUTORIAL, CHECKS = ROOT / "docs" / "tutorial.md", ROOT / "docs" / "checks.md"
BLOCK = re.compile(r"(```python\n(.*?)```\n)(?:\n```text\n.*?```\n)?", re.DOTALL)


def as_run(page, folder):
    """The page with what its code prints today. Any files that it writes go to `folder`."""
    names = {}

    def run(block):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(block[2], names)
        output = "\n".join(textwrap.fill(line, 100) for line in printed.getvalue().splitlines())
        return f"{block[1]}\n```text\n{output}\n```\n" if output else block[1]

    with contextlib.chdir(folder):
        return BLOCK.sub(run, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in TUTORIAL, CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            page.write_text(as_run(page, folder), "utf-8")
