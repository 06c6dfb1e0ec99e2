import os
import shutil
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import ROOT, missing
from tests.servers import free_port, serving

ANSWERS = "[data-step-type=assistant_message]"


@contextmanager
def chat_server(folder, *arguments):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mea", "chat", "--no-browser", "--port", str(port), *arguments]
    ambient = {"PYTHONPATH": str(ROOT), "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/x"}
    with serving(command, f"{url}/api/health", cwd=folder, env=os.environ | ambient):
        yield url


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or missing("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    context = browser.new_context()
    context.set_default_timeout(120_000)
    yield context.new_page()
    context.close()


def ask(page, question):
    """The message that answers it."""
    page.wait_for_selector("#chat-input[contenteditable=true], textarea#chat-input:enabled")
    before = page.locator(ANSWERS).count()
    page.fill("#chat-input", question)
    page.click("#chat-submit")
    answer = page.locator(ANSWERS).nth(before)
    answer.wait_for()
    return answer
