"""What the page does. Import only after `make_home`."""

import asyncio
import logging
from contextlib import aclosing
from typing import Any
from weakref import WeakKeyDictionary

import chainlit as cl
from chainlit.config import config
from chainlit.utils import utc_now

from mea.agents.agent import Agent
from mea.agents.conversation import Conversation
from mea.agents.starters import starters
from mea.chat.charts import chart
from mea.chat.pictures import panels
from mea.errors import cause
from mea.models.images import Images
from mea.progress import Step
from mea.results import Answer
from mea.words import escape

_log = logging.getLogger("mea")


def register(agent: Agent) -> None:
    # Chainlit keeps a session across reconnections, and these go when it does.
    conversations: WeakKeyDictionary[object, Conversation] = WeakKeyDictionary()
    buttons: WeakKeyDictionary[object, list[cl.Action]] = WeakKeyDictionary()
    questions = starters(agent.dataset)

    if isinstance(agent.dataset, Images) and (uploads := config.features.spontaneous_file_upload):
        uploads.enabled = True
        uploads.max_size_mb = max(1, agent.dataset.limits.upload_bytes // 10**6)

    # Without one of ours, a DATABASE_URL or LITERAL_API_KEY lying about would receive the chats.
    cl.data_layer(lambda: None)  # type: ignore[arg-type,return-value]

    @cl.set_starters
    async def offer(user: cl.User | None = None) -> list[cl.Starter]:
        return [cl.Starter(label=question, message=question) for question in questions]

    async def answer(question: str, file: str | None = None) -> None:
        conversation = conversations.setdefault(cl.context.session, agent.conversation())
        # A follow-up means something else after the next answer, so its button goes.
        for button in buttons.pop(cl.context.session, ()):
            await button.remove()
        try:
            buttons[cl.context.session] = await _show(agent, conversation, question, file)
        except Exception as error:  # Chainlit would show the person nothing
            _log.exception("A question failed")
            await cl.Message(escape(f"MEA failed on this question ({cause(error)}).")).send()

    @cl.on_message
    async def reply(message: cl.Message) -> None:
        files = (element.path for element in message.elements or () if element.path)
        await answer(message.content, next(files, None))

    @cl.action_callback("ask")
    async def follow_up(button: cl.Action) -> None:
        async def as_if_typed(question: str) -> None:
            await cl.Message(question, type="user_message").send()
            await cl.context.emitter.task_start()
            try:
                await answer(question)
            finally:
                await cl.context.emitter.task_end()

        # As the session's task, Stop reaches it.
        task = asyncio.create_task(as_if_typed(str(button.payload.get("question"))))
        cl.context.session.current_task = task


async def _show(
    agent: Agent, conversation: Conversation, question: str, file: str | None
) -> list[cl.Action]:
    """Returns the answer's buttons. Stop cancels this, and closing the stream stops the work."""
    running: dict[str, cl.Step] = {}
    buttons = []
    try:
        async with aclosing(conversation.stream(question, file)) as events:
            async for event in events:
                if isinstance(event, Answer):
                    elements = await asyncio.to_thread(_drawn, event, agent, conversation)
                    buttons = [
                        cl.Action("ask", {"question": text}, text) for text in event.suggestions
                    ]
                    await cl.Message(event.text, elements=elements, actions=buttons).send()
                elif event.done:
                    await _finish(running.pop(event.id), event.output)
                else:
                    running[event.id] = await _start(event)
    finally:
        for step in running.values():
            await _finish(step, "Stopped.")
    return buttons


async def _start(event: Step) -> cl.Step:
    parent = cl.context.current_step
    step = cl.Step(event.name, "tool", parent_id=parent.id if parent else None, show_input=False)
    step.start = utc_now()
    return await step.send()


async def _finish(step: cl.Step, output: str) -> None:
    step.output, step.end = output, utc_now()
    await step.update()


def _drawn(answer: Answer, agent: Agent, conversation: Conversation) -> list[Any]:
    elements: list[Any] = []
    for finding in answer.findings:
        for each in finding.members or [finding]:
            if each.size and isinstance(agent.dataset, Images):
                png = panels(each, agent.dataset, conversation.upload)
                elements.append(
                    cl.Image(name="picture", content=png, display="inline", size="large")
                )
        if figure := chart(finding):
            elements.append(cl.Plotly(name="chart", figure=figure, display="inline", size="large"))
    return elements
