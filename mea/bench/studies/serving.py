"""Fifty conversations at once against `mea chat`, and a burst against its local language model."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
import numpy as np
import psutil
import socketio

from mea.agent import Agent
from mea.demos import cancer
from mea.operations.answering import charts
from mea.rendering.folding import arranged

ITEMS = 120
"""Seconds of load."""
_CONVERSATIONS = 50
_ROWS = 569
_REPLAYED = 10
# Only the first names the row, so an answer about another row means that contexts were mixed.
_SCRIPT = ("Why row {}?", "What is its prediction?", "And if its worst area were 500?")

Ask = Callable[[str], Awaitable[str]]


@dataclass
class Load:
    seconds: list[float] = field(default_factory=list)
    """Of each question."""
    doors: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    said: list[tuple[int, list[str]]] = field(default_factory=list)
    """Each conversation's row and answers."""
    health: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)


def run(folder: Path, items: int) -> str:
    """It uses the cancer demo, and reads nothing from `folder`."""
    with _server("none") as (url, process):
        load = asyncio.run(_watched(url, process, partial(_talk, seconds=items)))
    with _server("local") as (url, process):
        burst = asyncio.run(_watched(url, process, _burst))
    return "\n".join(["| Measure | Result |", "|---|---|", *_lines(load, burst, items)])


def _lines(load: Load, burst: Load, seconds: int) -> Iterator[str]:
    alone = Agent(**cancer(), llm="none")
    replayed = load.said[:: max(1, len(load.said) // _REPLAYED)]
    same = 0
    for row, texts in replayed:
        chat = alone.conversation()
        answers = [chat.ask(question.format(row)) for question in _SCRIPT[: len(texts)]]
        in_the_page = [arranged(each, has_chart=bool(charts(each))) for each in answers]
        same += texts in ([each.text for each in answers], in_the_page)
    mixed = sum(f"row {row} " not in text for row, texts in load.said for text in texts)
    quarters = " / ".join(f"{np.median(part):.0f}" for part in np.array_split(load.megabytes, 4))
    doors = ", ".join(f"{door} {number}" for door, number in sorted(load.doors.items()))
    figures = {
        f"Answers to {_CONVERSATIONS} people in {seconds} s": f"{len(load.seconds)} ({doors})",
        "Errors": f"{len(load.errors)} {' '.join(load.errors[:1])}",
        "Answers about another conversation's row": mixed,
        "Conversations that are word for word the same alone": f"{same} of {len(replayed)}",
        "Wait for an answer": _spread(load.seconds),
        "Health": _spread(load.health),
        "Server's memory in each quarter of the run, MB": quarters,
        f"Local model: answered, of {_CONVERSATIONS} sent at once": burst.doors["200"],
        "Local model: refused with 429": burst.doors["429"],
        "Local model: other replies": len(burst.errors),
        "Local model: wait for a 429": _spread(burst.seconds),
        "Local model: health": _spread(burst.health),
    }
    return (f"| {name} | {str(figure).strip()} |" for name, figure in figures.items())


def _spread(seconds: list[float]) -> str:
    median, high, most = 1000 * np.percentile(seconds or [np.nan], [50, 95, 100])
    return f"median {median:,.0f} ms, 95th percentile {high:,.0f} ms, most {most:,.0f} ms"


@contextmanager
def _server(llm: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        options = f"-m mea chat --demo cancer --llm {llm} --port {port} --no-browser --no-token"
        process = subprocess.Popen(
            [sys.executable, *options.split(), "--history", Path(folder) / "chats.sqlite"],
            stdout=subprocess.PIPE,
            env=os.environ | {"MEA_TOKEN": ""},
        )
        try:
            assert process.stdout is not None
            process.stdout.readline()  # its address, once it listens
            yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.terminate()
            process.communicate()


async def _watched(
    url: str, server: psutil.Process, work: Callable[[httpx.AsyncClient, Load], Awaitable[None]]
) -> Load:
    """After one question to warm up, time health and weigh the server while `work` runs."""
    load, limits = Load(), httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(base_url=url, timeout=600, limits=limits, trust_env=False) as http:
        await http.post("/api/ask", json={"question": "Why row 0?"})
        task = asyncio.ensure_future(work(http, load))
        while not task.done():
            start = time.perf_counter()
            (await http.get("/api/health")).raise_for_status()
            load.health.append(time.perf_counter() - start)
            load.megabytes.append(server.memory_info().rss / 1e6)
            await asyncio.sleep(0.1)
        await task
    return load


async def _talk(http: httpx.AsyncClient, load: Load, seconds: int) -> None:
    """Each person starts a new conversation as soon as their last has ended."""
    rows, end = count(1), time.monotonic() + seconds

    async def person(door: Any) -> None:
        while time.monotonic() < end:
            row = next(rows) % _ROWS
            load.said.append((row, texts := []))
            try:
                async with door(http) as ask:
                    for question in _SCRIPT:
                        start = time.perf_counter()
                        texts.append(await ask(question.format(row)))
                        load.seconds.append(time.perf_counter() - start)
                        load.doors[door.__name__.strip("_")] += 1
                        if time.monotonic() > end:
                            return
            except Exception as error:
                load.errors.append(repr(error))

    doors = _page, _api, _openai
    await asyncio.gather(*(person(doors[at % len(doors)]) for at in range(_CONVERSATIONS)))


async def _burst(http: httpx.AsyncClient, load: Load) -> None:
    async def ask(row: int) -> None:
        start = time.perf_counter()
        reply = await http.post("/api/ask", json={"question": f"Why row {row}?"})
        if reply.status_code == 429:
            load.seconds.append(time.perf_counter() - start)
        elif not reply.is_success or reply.json()["findings"][0]["fallback"]:
            load.errors.append(reply.text)
            return
        load.doors[str(reply.status_code)] += 1

    await asyncio.gather(*map(ask, range(_CONVERSATIONS)))


@asynccontextmanager
async def _api(http: httpx.AsyncClient) -> AsyncIterator[Ask]:
    body: dict[str, Any] = {"stream": True}

    async def ask(question: str) -> str:
        reply = await http.post("/api/ask", json=body | {"question": question})
        answer = json.loads(reply.raise_for_status().text.rpartition("\ndata: ")[2])
        body["conversation"] = answer["conversation"]
        return answer["text"]

    yield ask


@asynccontextmanager
async def _openai(http: httpx.AsyncClient) -> AsyncIterator[Ask]:
    messages = []

    async def ask(question: str) -> str:
        messages.append({"role": "user", "content": question})
        reply = await http.post("/v1/chat/completions", json={"model": "mea", "messages": messages})
        messages.append(reply.raise_for_status().json()["choices"][0]["message"])
        return messages[-1]["content"]

    yield ask


@asynccontextmanager
async def _page(http: httpx.AsyncClient) -> AsyncIterator[Ask]:
    """What the page sends over its socket, so charts are drawn and the chat is kept."""
    client, answers = socketio.AsyncClient(handle_sigint=False), asyncio.Queue[str]()

    @client.on("new_message")
    def note(step: dict[str, Any]) -> None:
        if step["type"] == "assistant_message":
            answers.put_nowait(step["output"])

    async def ask(question: str) -> str:
        message = {"id": str(uuid4()), "type": "user_message", "output": question, "createdAt": ""}
        await client.emit("client_message", {"message": message})
        return await asyncio.wait_for(answers.get(), 600)

    session = {"sessionId": str(uuid4()), "clientType": "webapp"}
    await client.connect(
        str(http.base_url), auth=session, socketio_path="/ws/socket.io", wait_timeout=60
    )
    try:
        await client.emit("connection_successful")
        yield ask
    finally:
        await client.disconnect()
