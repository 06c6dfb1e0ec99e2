import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import ROOT, missing
from tests.servers import free_port, serving, until

ANSWERS = "[data-step-type=assistant_message]"
CHART = ".js-plotly-plot"

expect.set_options(timeout=60_000)  # for a loaded machine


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
def chat_server(folder, *arguments, **environment):
    """`mea chat`, on a new port each time. Gives its address and its process.

    In place of a browser it runs a program that notes its command line, for `opened`.
    """
    port, noted = free_port(), Path(f"{folder}-opened")
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mea", "chat", "--port", str(port), *arguments]
    note = shlex.join(["sh", "-c", 'echo "$1" > "$0.new" && mv "$0.new" "$0"', str(noted), "%s"])
    environment = surroundings(folder) | {"BROWSER": note, "MEA_TOKEN": ""} | environment
    with serving(command, f"{url}/api/health", cwd=folder, env=environment) as process:
        yield url, process


def opened(folder):
    """What `chat_server` told the browser to open."""
    noted = Path(f"{folder}-opened")
    until(noted.exists)
    return noted.read_text().strip()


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


def send(page, operation, **fields):
    """As a button would, so that no test depends on how a question is read. Gives the answer."""
    before = page.locator(ANSWERS).count()
    start(page, operation, **fields)
    return answered(page, before)


def start(page, operation, **fields):
    ready(page)
    script = """async request => {
        const own = document.querySelector("script[src$='/page.js']").src;
        (await import(new URL("server.js", own))).ask(request);
    }"""
    page.evaluate(script, {"operations": [operation], **fields})


def answered(page, at):
    page.locator(ANSWERS).nth(at).wait_for()
    ready(page)
    return page.locator(ANSWERS).nth(at)


def ready(page):
    page.locator("#mea-tools").wait_for()
    page.locator("#chat-submit").wait_for()


def download(page, link, folder):
    with page.expect_download() as started:
        link.click()
    started.value.save_as(file := folder / started.value.suggested_filename)
    return file
