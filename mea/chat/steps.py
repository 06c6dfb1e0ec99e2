"""The steps of an answer, folded into one line. Import only after `make_home`."""

from contextlib import aclosing
from typing import Any

import chainlit as cl
from chainlit.utils import utc_now

from mea.conversation import Conversation
from mea.explainers.tools import TOOLS
from mea.progress import Step
from mea.request import Request
from mea.results import Answer

WORKED_OUT, UNFINISHED = "How this was worked out", "Did not finish"
_DOING = {
    "Queue": "Waiting for a turn",
    "Language model": "Loading the language model",
    "Proposer": "Planning what to try",
    **dict.fromkeys([*TOOLS, "SHAP table"], "Measuring what counts"),
    "Actor": "Choosing the reasons",
    "Check": "Testing the reasons on the model",
    "Search": "Looking for better reasons",
    "Critic": "Reviewing the reasons",
    **dict.fromkeys(["Wording", "Draft"], "Writing"),
}


async def watch(conversation: Conversation, asked: str | Request, upload: bytes | None) -> Answer:
    """Show each step. Stop cancels this, and closing the stream stops the work."""
    line: cl.Step | None = None
    running: dict[str, cl.Step] = {}
    ending = UNFINISHED
    try:
        async with aclosing(conversation.stream(asked, upload)) as events:
            while isinstance(event := await anext(events), Step):
                if event.done:
                    await _finish(running.pop(event.id), event.output)
                    continue
                doing = f"{_DOING.get(event.name, 'Working')}…"
                if line is None:
                    line = await _start(doing, cl.context.current_step)
                elif line.name != doing:
                    line.name = doing
                    await line.update()
                running[event.id] = await _start(event.name, line)
            ending = WORKED_OUT
            return event
    finally:
        for step in running.values():
            await _finish(step, "Stopped.")
        if line:
            line.name = ending
            await _finish(line, "")


def folded(steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Stored steps. The first release kept them side by side, with no line to hold them."""
    lines = {step["id"] for step in steps if step["type"] == "tool" and _is_line(step["name"])}
    shown: list[dict[str, Any]] = []
    line = None
    for step in steps:
        if step["type"] == "tool" and step["id"] not in lines and step["parentId"] not in lines:
            if line is None:
                line = step | {"id": f"{step['id']}-line", "name": WORKED_OUT, "output": ""}
                shown.append(line)
            step = step | {"parentId": line["id"]}
        else:
            line = None
        shown.append(step)
    return shown


def given_up(step: dict[str, Any]) -> dict[str, Any]:
    """A stored step, for when nothing is being worked on: the server may have been killed."""
    if step["type"] not in ("tool", "run") or step["end"]:
        return step
    if step["type"] == "run":
        return step | {"end": step["start"]}
    told = {"name": UNFINISHED} if _is_line(step["name"]) else {"output": f"{UNFINISHED}."}
    return step | told | {"end": step["start"]}


def _is_line(name: str) -> bool:
    return name in (WORKED_OUT, UNFINISHED) or name.endswith("…")


async def _start(name: str, parent: cl.Step | None) -> cl.Step:
    step = cl.Step(name, "tool", parent_id=parent.id if parent else None, show_input=False)
    step.start, step.metadata = utc_now(), {"avatarName": "MEA"}  # Or its name would be a URL's.
    return await step.send()


async def _finish(step: cl.Step, output: str) -> None:
    step.output, step.end = output, utc_now()
    await step.update()
