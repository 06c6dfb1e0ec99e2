"""A saved answer as one HTML file, which fetches nothing."""

import base64
import os
import re
import shlex
import subprocess
from pathlib import Path

from mea.agent import Agent
from mea.io.pictures import open_photo
from mea.operations.answering import illustrations
from mea.rendering.pages import markdown, page
from mea.saved.record import SavedAnswer

_EMBEDDED = re.compile(rb'<script type="application/json" id="saved-answer">(.*?)</script>', re.S)


def report(saved: SavedAnswer, agent: Agent, file: Path) -> str:
    dataset = agent.dataset
    upload = open_photo(png, dataset.limits) if (png := saved.png) else None
    pictures, charts = list[str](), list[str]()
    for drawn in illustrations(saved.answer, dataset, upload):
        if isinstance(drawn, bytes):
            pictures.append(base64.b64encode(drawn).decode())
        else:
            config = {"staticPlot": True, "responsive": True}
            charts.append(drawn.to_html(config, full_html=False, include_plotlyjs=not charts))
    findings = [each for f in saved.answer.findings for each in f.members or [f]]
    return page(
        "saved/report.html",
        saved=saved,
        text=markdown(saved.answer.text),
        pictures=pictures,
        charts=charts,
        checked=[finding for finding in findings if finding.check],
        command=_command(agent, file),
        code=f"print(mea.repeat_check(agent, {file.name!r}))",
        record=saved.model_dump_json().replace("<", "\\u003c"),
    )


def _command(agent: Agent, file: Path) -> str | None:
    """None for an agent that was made in Python, which no command can make again."""
    if agent.source_options is None:
        return None
    words = ["mea", "ask", f"--repeat={file}", *agent.source_options]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def embedded(content: bytes) -> bytes | None:
    """The JSON inside a report."""
    found = content.startswith(b"<!doctype") and _EMBEDDED.search(content)
    return found[1] if found else None
