"""What the page does. Import only after `make_home`."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path
from typing import Any

import chainlit as cl
import chainlit.data
from chainlit.config import config
from chainlit.server import sio
from chainlit.utils import utc_now
from fastapi import HTTPException

from mea.chat.page.archive import Archive
from mea.chat.page.layer import Layer
from mea.conversation import Conversation
from mea.errors import cause
from mea.inputs.image.dataset import Images
from mea.operations.starters import starters
from mea.progress import Step
from mea.rendering.pictures import illustrations
from mea.results import Answer
from mea.serving.guard import largest_body
from mea.serving.service import Service
from mea.words import paragraph

_OUTDATED = "The model or its data has changed since the answers above. Ask again for today's."
_DOWNLOADS = {"answer.html": "Save as a report", "answer.json": "Save as JSON"}
_log = logging.getLogger("mea")


def register(service: Service, archive: Archive) -> None:
    dataset, layer = service.agent.dataset, Layer(archive)
    questions = starters(dataset)
    if uploads := config.features.spontaneous_file_upload:
        uploads.enabled = isinstance(dataset, Images)
        uploads.max_size_mb = max(1, dataset.limits.upload_bytes // 10**6)
    sio.eio.max_http_buffer_size = largest_body(dataset)[0]  # or a long text would vanish

    # Without one of ours, a DATABASE_URL or LITERAL_API_KEY lying about would receive the chats.
    cl.data_layer(lambda: layer)
    chainlit.data._data_layer, chainlit.data._data_layer_initialized = None, False

    @cl.set_starters
    async def offer(user: cl.User | None = None) -> list[cl.Starter]:
        return [cl.Starter(label=question, message=question) for question in questions]

    @cl.on_chat_resume
    async def resume(thread: Any) -> None:
        for element in thread["elements"]:
            element["url"] = _server() + element["url"]
        if await asyncio.to_thread(archive.is_outdated, thread["id"]):
            notice = cl.Message(f"*{_OUTDATED}*", created_at=utc_now())
            thread["steps"].append(notice.to_dict())

    async def answer(question: str, file: str | None = None) -> None:
        # A follow-up means something else after the next answer, so its button goes.
        for button in cl.user_session.get("buttons") or ():
            await button.remove()
        try:
            cl.user_session.set("buttons", await _answer(service, layer, question, file))
        except HTTPException as refusal:
            await cl.Message(paragraph(refusal.detail)).send()
        except Exception as error:  # Chainlit would show the person nothing
            _log.exception("A question failed")
            await cl.Message(paragraph(f"MEA failed on this question ({cause(error)}).")).send()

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


async def _answer(
    service: Service, layer: Layer, question: str, file: str | None
) -> list[cl.Action]:
    """Returns the answer's buttons.

    The context comes from the history each time, so a resumed chat is no special case.
    """
    chat, archive = layer.own_chat(), layer.archive
    conversation = service.conversation(await asyncio.to_thread(archive.past, chat))
    upload = await asyncio.to_thread(Path(file).read_bytes) if file else None
    answer = await _watch(conversation, question, upload)
    buttons = [cl.Action("ask", {"question": text}, text) for text in answer.suggestions]
    message = cl.Message(answer.text, actions=buttons)

    def finish() -> list[Any]:
        drawn = [*map(_element, illustrations(answer, service.agent.dataset, conversation.upload))]
        archive.keep(chat, message.id, question, answer, upload)
        return drawn

    message.elements = elements = await asyncio.to_thread(finish)
    if not answer.error and answer.request.operations != ["help"]:
        for name, label in _DOWNLOADS.items():
            url = _server() + layer.address(chat, message.id, name)
            elements.append(cl.File(name=label, url=url))
    await message.send()
    cl.chat_context.clear()  # Chainlit's own transcript would hold each chart for an hour.
    return buttons


async def _watch(conversation: Conversation, question: str, upload: bytes | None) -> Answer:
    """Show each step. Stop cancels this, and closing the stream stops the work."""
    running: dict[str, cl.Step] = {}
    try:
        async with aclosing(conversation.stream(question, upload)) as events:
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
