import runpy
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from mea.chat.server import create_app
from mea.serving.login import Login
from tests.chat.conftest import ANSWERS, ask
from tests.conftest import ROOT
from tests.known import agent
from tests.servers import in_thread

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"


def test_the_script(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor() as pool:  # Playwright may be running a loop in this thread.
        pool.submit(runpy.run_path, str(EXAMPLES / "script.py")).result()
    printed = capsys.readouterr().out
    for line in ("**Barolo**", "500", "Step: Check", "Verdict: ", "Differences: []"):
        assert line in printed


def test_the_host_keeps_each_users_chats_from_the_others(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "open sesame")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    ann, bob = (
        new_page(http_credentials={"username": name, "password": "open sesame"})
        for name in ("ann", "bob")
    )
    with in_thread(runpy.run_path(str(EXAMPLES / "host.py"))["app"]) as url:
        assert httpx.get(f"{url}/explain/").status_code == 401
        body, login = {"question": "Predict row 12"}, ("ann", "open sesame")
        assert "Barolo" in httpx.post(f"{url}/tree/api/ask", json=body, auth=login).text

        ann.goto(url)
        ann.get_by_text("Ask the model").click()
        report = ask(ann, "Predict row 12").locator("a[href$='answer.html']")
        ann.locator(".js-plotly-plot").wait_for()
        expect(listed := ann.locator("#thread-history a")).to_have_count(1)
        ann.reload()
        expect(ann.locator(ANSWERS)).to_contain_text("Barolo")
        chat, saved = (url + link.get_attribute("href") for link in (listed, report))
        private = [chat.replace("/thread/", "/project/thread/"), saved]
        assert [ann.request.get(address).status for address in private] == [200, 200]
        assert [bob.request.get(address).status for address in private] == [401, 404]

        bob.goto(chat)
        expect(bob.get_by_text("Your chats will be listed here")).to_be_visible(timeout=60_000)
        assert "row 12" not in bob.content()


def test_the_widget_works_from_another_origin_and_calls_no_third(page):
    site, requested, login = FastAPI(), [], Login()
    html = (EXAMPLES / "widget.html").read_text()
    site.get("/")(lambda: HTMLResponse(html.replace("http://127.0.0.1:8000", server)))

    def refuse(route):
        requested.append(route.request.url)
        route.abort()

    with (
        in_thread(site) as origin,
        in_thread(create_app(agent(), login, origins=[origin], history=":memory:")) as server,
    ):
        page.route(lambda address: not address.startswith((origin, server)), refuse)
        page.request.get(f"{server}/?token={login.token}")
        page.goto(origin)
        page.click("#chainlit-copilot-button")
        expect(ask(page, "Why row 12?")).to_contain_text("Confirmed")
        expect(page.locator(".js-plotly-plot")).to_contain_text("debt = 27", timeout=60_000)
        page.get_by_role("button", name="What would change").click()
        expect(page.locator(ANSWERS).nth(1)).to_contain_text("approved", timeout=60_000)
    assert not requested
