"""What the page does. Import only after `make_home`."""

import asyncio
from contextlib import aclosing
from pathlib import Path
from typing import Any

import chainlit as cl
import chainlit.data
from chainlit.config import config
from chainlit.server import sio
from chainlit.utils import utc_now
from fastapi import HTTPException

from mea.chat.archive import Archive
from mea.chat.layer import Layer
from mea.conversation import Conversation
from mea.operations.answering import illustrations
from mea.operations.examples import starters
from mea.progress import Step
from mea.request import Choice, Request
from mea.results import Answer
from mea.serving.guard import largest_body
from mea.serving.service import Service, refusal_for
from mea.words import escape, paragraph

_OUTDATED = "The model or its data has changed since the answers above. Ask again for today's."
_DOWNLOADS = {"answer.html": "Save as a report", "answer.json": "Save as JSON"}


def register(service: Service, archive: Archive) -> None:
    dataset, layer = service.agent.dataset, Layer(archive)
    openers = starters(dataset)
    if uploads := config.features.spontaneous_file_upload:
        uploads.enabled = dataset.takes_uploads
        uploads.max_size_mb = max(1, dataset.limits.upload_bytes // 10**6)
    sio.eio.max_http_buffer_size = largest_body(dataset)[0]  # or a long text would vanish

    # Without one of ours, a DATABASE_URL or LITERAL_API_KEY lying about would receive the chats.
    cl.data_layer(lambda: layer)
    chainlit.data._data_layer, chainlit.data._data_layer_initialized = None, False

    @cl.set_starters
    async def offer(user: cl.User | None = None) -> list[cl.Starter]:
        return [cl.Starter(label=choice.label, message=choice.label) for choice in openers]

    @cl.on_chat_resume
    async def resume(thread: Any) -> None:
        for element in thread["elements"]:
            element["url"] = _server() + element["url"]
        outdated, steps = await asyncio.to_thread(archive.outdated, thread["id"]), []
        for step in thread["steps"]:
            steps.append(step)
            if step["id"] in outdated:
                steps.append(cl.Message(f"*{_OUTDATED}*", created_at=step["createdAt"]).to_dict())
        thread["steps"] = steps

    async def answer(label: str, asked: str | Request, file: str | None = None) -> None:
        before: list[cl.Action] = cl.user_session.get("buttons") or []
        for button in before:
            await button.remove()
        try:
            message, offered = await _answer(service, layer, label, asked, file)
        except Exception as error:  # Chainlit would show the person nothing
            message, offered = cl.Message(paragraph(refusal_for(error).detail)), []
        # Where an answer offers nothing, as after an error, there is still something to click.
        offered = offered or [Choice(**button.payload) for button in before] or openers
        message.actions = [
            cl.Action("ask", choice.model_dump(mode="json"), choice.label) for choice in offered
        ]
        cl.user_session.set("buttons", message.actions)
        await message.send()
        cl.chat_context.clear()  # Chainlit's own transcript would hold each chart for an hour.

    @cl.on_message
    async def reply(message: cl.Message) -> None:
        text = message.content
        file = next((element.path for element in message.elements or () if element.path), None)
        # A starter can only send its words, so its request is looked up by them.
        asked = next((choice.request for choice in openers if choice.label == text), text)
        await answer(text, asked, file)

    @cl.action_callback("ask")
    async def pick(button: cl.Action) -> None:
        async def ask(choice: Choice) -> None:
            await cl.Message(choice.label, type="user_message").send()
            await cl.context.emitter.task_start()
            try:
                await answer(choice.label, choice.request)
            finally:
                await cl.context.emitter.task_end()

        # As the session's task, Stop reaches it.
        cl.context.session.current_task = asyncio.create_task(ask(Choice(**button.payload)))


async def _answer(
    service: Service, layer: Layer, label: str, asked: str | Request, file: str | None
) -> tuple[cl.Message, list[Choice]]:
    """The message that answers, not yet sent, and what it offers to ask next.

    The context comes from the history each time, so a resumed chat is no special case.
    """
    chat, archive = layer.own_chat(), layer.archive
    if not archive.history.chat(chat):
        raise HTTPException(404, "This chat has been deleted. Start a new one.")
    conversation = service.conversation(await asyncio.to_thread(archive.past, chat))
    upload = await asyncio.to_thread(Path(file).read_bytes) if file else None
    answer = await _watch(conversation, asked, upload)
    message = cl.Message(answer.text)
    if conversation.focus:
        message.content += f"\n\n*{escape(conversation.focus)}*"

    def finish() -> list[Any]:
        drawn = illustrations(answer, service.agent.dataset, conversation.upload)
        elements = [_element(each) for each in drawn]
        archive.keep(chat, message.id, label, answer, upload)
        return elements

    message.elements = elements = await asyncio.to_thread(finish)
    if not answer.error and answer.request.operations != ["help"]:
        for name, title in _DOWNLOADS.items():
            url = _server() + layer.address(chat, message.id, name)
            elements.append(cl.File(name=title, url=url))
    return message, [*answer.choices, *answer.follow_ups]


async def _watch(conversation: Conversation, asked: str | Request, upload: bytes | None) -> Answer:
    """Show each step. Stop cancels this, and closing the stream stops the work."""
    running: dict[str, cl.Step] = {}
    try:
        async with aclosing(conversation.stream(asked, upload)) as events:
            while isinstance(event := await anext(events), Step):
                if event.done:
                    await _finish(running.pop(event.id), event.output)
                else:
                    running[event.id] = await _start(event)
            return event
    finally:
        for step in running.values():
            await _finish(step, "Stopped.")


async def _start(event: Step) -> cl.Step:
    parent = cl.context.current_step
    step = cl.Step(event.name, "tool", parent_id=parent.id if parent else None, show_input=False)
    step.start = utc_now()
    return await step.send()


async def _finish(step: cl.Step, output: str) -> None:
    step.output, step.end = output, utc_now()
    await step.update()


def _element(drawn: Any) -> Any:
    if isinstance(drawn, bytes):
        return cl.Image(name="picture", content=drawn, size="large")
    return cl.Plotly(name="chart", figure=drawn, size="large")


def _server() -> str:
    """What goes before a path, since the Copilot widget sits in a page of another origin."""
    session = cl.context.session
    return f"//{session.environ['HTTP_HOST']}" if session.client_type == "copilot" else ""
