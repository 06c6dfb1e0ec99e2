"""What the page does. Import only after `make_home`."""

import asyncio
from typing import Any

import chainlit as cl
import chainlit.data
from chainlit.config import config
from chainlit.server import sio

from mea.chat import resuming
from mea.chat.archive import Archive
from mea.chat.layer import PICTURE_ALONE, Layer
from mea.chat.replying import Replier
from mea.inputs.dataset import Dataset
from mea.operations import OPERATIONS
from mea.operations.reading import in_focus, read_out
from mea.request import Request
from mea.serving.guard import largest_body
from mea.serving.service import Service


def register(service: Service, archive: Archive) -> None:
    dataset, layer = service.agent.dataset, Layer(archive)
    replier = Replier(service, layer)
    if uploads := config.features.spontaneous_file_upload:
        uploads.enabled = dataset.takes_uploads
        uploads.max_size_mb = max(1, dataset.limits.upload_bytes // 10**6)
    sio.eio.max_http_buffer_size = largest_body(dataset)[0]  # or a long text would vanish

    # Without one of ours, a DATABASE_URL or LITERAL_API_KEY lying about would receive the chats.
    cl.data_layer(lambda: layer)
    chainlit.data._data_layer, chainlit.data._data_layer_initialized = None, False
    resuming.register(layer, replier)

    @cl.set_starters
    async def offer(user: cl.User | None = None) -> list[cl.Starter]:
        return [cl.Starter(label=choice.label, message=choice.label) for choice in replier.starters]

    @cl.on_message
    async def reply(message: cl.Message) -> None:
        text = message.content
        if not text:  # Chainlit's page takes a chat that began with no words for one not begun.
            begun = {"interaction": PICTURE_ALONE, "thread_id": message.thread_id}
            await cl.context.emitter.emit("first_interaction", begun)
        files = [element.path for element in message.elements or () if element.path]
        # A starter can only send its words, so its request is looked up by them.
        asked = next((choice.request for choice in replier.starters if choice.label == text), text)
        await replier.reply(text, asked, files)

    @cl.action_callback("ask")
    async def pick(button: cl.Action) -> None:
        async def ask(label: str, request: Request) -> None:
            question = await cl.Message(label, type="user_message").send()
            await cl.context.emitter.task_start()
            try:
                # Under this name, the page treats the answer as it does one to a typed question.
                async with cl.Step("on_message", "run", parent_id=question.id):
                    await replier.reply(label, request)
            finally:
                await cl.context.emitter.task_end()

        request = Request(**button.payload["request"])
        label = button.payload.get("label") or _in_words(request, dataset)
        # As the session's task, Stop reaches it.
        cl.context.session.current_task = asyncio.create_task(ask(label, request))

    @cl.action_callback("clear_focus")
    async def clear(button: Any) -> None:
        await replier.clear_focus()

    @cl.on_stop
    async def stopped() -> None:
        for notice in cl.chat_context.get()[-1:]:  # Chainlit has just sent it.
            await replier.offer(notice.id)


def _in_words(request: Request, dataset: Dataset) -> str:
    """For a request that a form or a list made."""
    operation = OPERATIONS.get(request.operations[0]) if request.operations else None
    method = operation and operation.method(request, dataset.input_kind, dataset.is_regression)
    subject = (in_focus(request, dataset) or "").removeprefix("In focus: ")
    if method and method.offer and subject:
        return method.offer.format(subject=subject)
    if request.operations == ["predict"] and subject:
        return f"What does the model predict for {subject}?"
    return read_out(request, dataset)
