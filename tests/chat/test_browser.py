import json
import shutil
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

import mea
from mea.chat.server import create_app
from mea.serving.login import Login
from tests.chat.conftest import ANSWERS, CHART, ask, chat_server, download, opened
from tests.chat.held import Held
from tests.known import agent, loans, photo, photo_folder, redness, reviewer
from tests.servers import in_thread

pytestmark = pytest.mark.slow

MARKUP = "![x](/a.png) <img src=/b.png> <a href='/c'>debt</a>"
SAMPLES = Path(__file__).with_name("samples")


def test_a_newcomers_first_questions(page, tmp_path, small_llm):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with chat_server(tmp_path, "--demo", "cancer", "--llm", small_llm) as (url, _):
        assert httpx.get(url).status_code == 401
        launcher = opened(tmp_path)
        assert "token" not in launcher
        assert Path(launcher.removeprefix("file://")).stat().st_mode & 0o077 == 0
        page.goto(launcher, wait_until="commit")
        page.wait_for_url(f"{url}/")
        page.get_by_role("button", name="Why was row").first.click()
        page.locator(CHART).wait_for()
        expect(page.locator(ANSWERS)).to_contain_text("Confirmed")
        page.get_by_text("How this was worked out").click()
        for step in ("Proposer", "Actor", "Check", "Search"):
            expect(page.locator(f"#step-{step}")).to_be_visible()
        page.click("#step-Search")
        expect(page.get_by_role("cell", name="Actor").last).to_be_visible()
        expect(ask(page, "Why row 9999?")).to_contain_text("There is no row 9999")
    assert all(address.startswith((url, launcher, "data:", "blob:")) for address in requested)
    assert not list(tmp_path.iterdir())


def test_a_chat_survives_a_kill_with_its_chart_and_context(page, tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    source = ["--model", "tests.known:risk", "--data", "loans.csv", "--llm", "none"]
    with chat_server(tmp_path, *source, "--no-token") as (url, process):
        page.goto(url)
        ask(page, "Why row 13?")
        page.locator(CHART).wait_for()
        process.kill()
    page.goto("about:blank")
    again = mea.Agent("tests.known:risk", tmp_path / "loans.csv", llm="none")
    login = Login("a token that was chosen later")
    with in_thread(create_app(again, login, history=f"{tmp_path}-data/mea/chats.sqlite")) as url:
        page.goto(f"{url}/?token={login.token}")
        page.click("#thread-history a")
        expect(page.locator(CHART)).to_contain_text("debt = 14", timeout=60_000)
        expect(page.locator(ANSWERS)).to_have_count(1)  # and no notice of another model
        saved = download(page, page.get_by_text("Save as JSON").last, tmp_path)
        expect(ask(page, "And if its debt were 30?")).to_contain_text("row 13")
    assert json.loads(saved.read_bytes())["question"] == "Why row 13?"
    assert not mea.repeat_check(again, saved).differences


def test_a_history_of_version_1_resumes_and_owns_up_to_a_new_model(page, tmp_path):
    history = shutil.copy(SAMPLES / "chats-1.sqlite", tmp_path)
    with in_thread(create_app(agent(threshold=0.4), login := Login(), history=history)) as url:
        page.goto(f"{url}/?token={login.token}")
        page.click("#thread-history a")
        expect(page.locator(CHART)).to_contain_text("debt = 27", timeout=60_000)
        expect(page.locator(ANSWERS).first).to_contain_text("48.5% with typical values")
        page.get_by_text("How this was worked out").click()
        expect(page.locator("#step-Check")).to_be_visible()
        expect(page.locator(ANSWERS).last).to_contain_text("has changed since")
        expect(ask(page, "What would change that?")).to_contain_text("row 12")
        page.reload()
        expect(page.locator(ANSWERS).last).to_contain_text("row 12", timeout=60_000)
        expect(page.locator(ANSWERS).nth(-2)).to_contain_text("has changed since")


@pytest.fixture
def slow_chat():
    """Gives the address, and a model that can be held."""
    model = Held(rename={MARKUP: "debt"})
    asked = agent(model, loans().rename(columns={"debt": MARKUP}))
    with in_thread(create_app(asked, history=":memory:")) as url:
        yield url, model
        model.release()


def test_markup_in_the_data_stays_text_in_the_chat_and_its_report(page, slow_chat, tmp_path):
    alive = f"img[src$='a.png'], img[src$='b.png'], a[href='/c'], {CHART} text a"
    page.goto(slow_chat[0])
    expect(ask(page, f"Why row 12? {MARKUP}")).to_be_visible()
    expect(ask(page, "Why row 12?")).to_contain_text(MARKUP)
    page.locator(CHART).last.wait_for()
    assert not page.locator(alive).count()

    report, requested = download(page, page.get_by_text("Save as a report").last, tmp_path), []
    page.goto("about:blank")
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(CHART)).to_contain_text("= 27")
    expect(page.locator("body")).to_contain_text(MARKUP)
    assert not page.locator(alive).count()
    assert requested == [report.as_uri()]


def test_stop_stops_the_work_and_the_server_answers_meanwhile(page, slow_chat):
    url, model = slow_chat
    page.goto(url)
    page.locator(".mea-list tr").first.wait_for()  # The first screen calls the model too.
    model.hold()
    page.fill("#chat-input", "Why row 12?")
    page.click("#chat-submit")
    page.locator("#stop-button").wait_for()
    assert model.entered.wait(60)
    assert httpx.get(f"{url}/api/health").is_success
    page.click("#stop-button")
    expect(page.locator(ANSWERS)).to_contain_text("stopped")
    expect(page.locator(ANSWERS).get_by_role("button", name="Why was row")).to_be_visible()
    model.release()
    expect(ask(page, "What would change that?")).not_to_contain_text("row 12")  # never answered
    assert model.calls < 8  # of which a few fingerprint it
    expect(page.get_by_text("How this was worked out")).to_have_count(0)


def test_buttons_send_their_request_and_outlast_an_error(page, slow_chat, caplog, monkeypatch):
    url, model = slow_chat
    page.goto(url)
    ask(page, "Why row 12?")
    expect(ask(page, "why " * 3000)).to_contain_text("limits.question_characters")
    model.error = ValueError("Ann Lee owes 27")
    expect(ask(page, "Why row 13?")).to_contain_text("The model raised")
    assert "Ann Lee" in caplog.text and "Ann Lee" not in page.content()
    model.error = None
    monkeypatch.setattr(type(agent().parser), "understand", None)  # A button is never parsed.
    page.get_by_role("button", name="Tell me the story").click()
    expect(page.locator(ANSWERS).nth(3)).to_contain_text("Faithful", timeout=60_000)
    expect(page.locator("[data-step-type=user_message]").last).to_contain_text("Tell me the story")
    expect(page.locator(CHART)).to_have_count(2)


def test_an_upload_gets_its_box_is_resumed_and_is_shown_to_nobody_else(new_page, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    photo(20).save(tmp_path / "mine.png")
    (tmp_path / "broken.png").write_text("not a picture")
    asked, app, page = mea.Agent(redness, photo_folder(folder), llm="none"), FastAPI(), new_page()
    mea.mount(app, asked, "/explain", history=":memory:")  # With no `user`, a browser is one.
    with in_thread(app) as url:
        page.goto(f"{url}/explain")
        expect(page.locator("#upload-button")).to_be_enabled(timeout=60_000)
        for name, reply in (("broken.png", "could not be read"), ("mine.png", "Confirmed")):
            with page.expect_response(lambda response: "/project/file" in response.url):
                page.set_input_files("#upload-button-input", tmp_path / name)
            expect(answer := ask(page, "Why?")).to_contain_text(reply)
        picture = answer.locator("img[alt=picture]")
        expect(picture).to_have_js_property("naturalWidth", 650)  # panels, two abreast
        files = [picture.evaluate("image => image.src")]

        page.reload()
        expect(picture).to_have_js_property("naturalWidth", 650, timeout=60_000)
        files.append(page.locator("img[alt='mine.png']").evaluate("image => image.src"))
        expect(ask(page, "What would change that?")).to_contain_text("Confirmed")
        saved = download(page, page.get_by_text("Save as a report").last, tmp_path)

        stranger = new_page().request
        assert [page.request.get(file).status for file in files] == [200, 200]
        assert [stranger.get(file).status for file in files] == [401, 404]
    assert not mea.repeat_check(asked, saved).differences


def test_a_pasted_text_has_its_evidence_highlighted_behind_a_token(new_page):
    token = "a token of some length"
    page = new_page(http_credentials={"username": "", "password": token})
    with in_thread(create_app(reviewer(), Login(token), history=":memory:")) as url:
        page.goto(url)
        answer = ask(page, 'Why is "What an awful night" negative?')
        marked = answer.locator("blockquote .font-bold")
        expect(marked).to_have_text("awful")
        expect(marked).to_have_css("background-color", "rgb(255, 224, 122)")
