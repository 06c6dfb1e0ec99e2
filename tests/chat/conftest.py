import os
import shutil
import socket
import sys
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from tests.conftest import ROOT, missing
from tests.servers import free_port, serving

ANSWERS = "[data-step-type=assistant_message]"


def surroundings(folder):
    """A server's environment: its chats go beside `folder`, and not into the user's own."""
    return os.environ | {
        "PYTHONPATH": str(ROOT),
        "XDG_DATA_HOME": f"{folder}-data",
        # Chainlit would act on these.
        "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/x",
        "SLACK_BOT_TOKEN": "the host's",
        "SLACK_SIGNING_SECRET": "the host's",
    }


@contextmanager
def chat_server(folder, *arguments):
    """`mea chat`, on a new port each time. Gives its address and its process."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mea", "chat", "--no-browser", "--port", str(port), *arguments]
    with serving(command, f"{url}/api/health", cwd=folder, env=surroundings(folder)) as process:
        yield url, process


@contextmanager
def in_thread(app):
    """A real server that costs no imports. Only the latest app's chat page works."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or missing("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def new_page(browser):
    """Each is another person's browser."""
    contexts = []

    def make(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(120_000)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


def ask(page, question):
    """The message that answers it."""
    page.wait_for_selector("#chat-input[contenteditable=true], textarea#chat-input:enabled")
    before = page.locator(ANSWERS).count()
    page.fill("#chat-input", question)
    page.click("#chat-submit")
    answer = page.locator(ANSWERS).nth(before)
    answer.wait_for()
    return answer
