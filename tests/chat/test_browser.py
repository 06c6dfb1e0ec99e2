import httpx
import pytest
from playwright.sync_api import expect

from tests.chat.conftest import ANSWERS, ask, chat_server
from tests.known import REVIEWS, loans, photo, photo_folder

MARKUP = "![x](/a.png) <img src=/b.png> <a href='/c'>debt</a>"


def test_a_newcomers_first_questions(page, tmp_path, small_llm):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with chat_server(tmp_path, "--demo", "cancer", "--llm", small_llm) as url:
        page.goto(url)
        page.get_by_role("button", name="Why was row").first.click()
        page.locator(".js-plotly-plot").wait_for()
        expect(page.locator(ANSWERS)).to_contain_text("Confirmed")
        for step in ("Proposer", "Actor", "Check", "Search"):
            expect(page.locator(f"#step-{step}")).to_be_visible()
        page.click("#step-Search")
        expect(page.get_by_role("cell", name="Actor").last).to_be_visible()
        expect(ask(page, "Why row 9999?")).to_contain_text("There is no row 9999")
        expect(ask(page, "Predict row 19")).to_contain_text("benign")
    assert all(address.startswith((url, "data:", "blob:")) for address in requested)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def slow_chat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    loans().rename(columns={"debt": MARKUP}).to_csv(folder / "loans.csv", index=False)
    source = ["--model", "tests.chat.slow:model", "--data", "loans.csv", "--llm", "none"]
    with chat_server(folder, *source) as url:
        yield url, folder / "slow"


def test_markup_in_the_data_stays_text(page, slow_chat):
    page.goto(slow_chat[0])
    answer = ask(page, "Why row 12?")
    page.locator(".js-plotly-plot").wait_for()
    expect(answer).to_contain_text(MARKUP)
    assert not page.locator("img[src$='a.png'], img[src$='b.png'], .js-plotly-plot text a").count()


def test_stop_stops_the_work_and_the_server_answers_meanwhile(page, slow_chat):
    url, calls = slow_chat
    page.goto(url)
    calls.touch()
    page.fill("#chat-input", "Why row 12?")
    page.click("#chat-submit")
    page.locator("#step-sensitivity").wait_for()
    assert httpx.get(f"{url}/api/health").is_success
    page.click("#stop-button")
    expect(page.locator(ANSWERS)).to_contain_text("stopped")
    # The next question waits for the work on the last to end, if it has not.
    expect(ask(page, "Why row 4000?")).to_contain_text("no row 4000")
    assert len(calls.read_text()) < 8
    assert not page.locator("#step-Search").count()
    calls.unlink()


@pytest.mark.parametrize("headers", [{"Host": "other.example"}, {"Origin": "http://127.0.0.1:1"}])
def test_other_hosts_and_origins_are_refused(slow_chat, headers):
    assert httpx.get(slow_chat[0], headers=headers).status_code == 403


def test_buttons_ask_the_next_question_and_a_story_comes_with_its_chart(page, slow_chat):
    page.goto(slow_chat[0])
    ask(page, "Why row 12?")
    page.get_by_role("button", name="Tell me the story").click()
    expect(page.locator(ANSWERS).nth(1)).to_contain_text("Faithful", timeout=60_000)
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(ask(page, "How many rows have age over 40?")).to_contain_text("Read as")


def test_an_uploaded_picture_gets_its_box_and_a_bad_one_a_message(page, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    photo(20).save(tmp_path / "mine.png")
    (tmp_path / "broken.png").write_text("not a picture")
    source = ["--model", "tests.known:redness", "--data", photo_folder(folder), "--llm", "none"]
    with chat_server(tmp_path, *source) as url:
        page.goto(url)
        for name, reply in (("broken.png", "could not be read"), ("mine.png", "Confirmed")):
            with page.expect_response(lambda response: "/project/file" in response.url):
                page.set_input_files("#upload-button-input", tmp_path / name)
            page.wait_for_timeout(2000)  # Chainlit shows no sign of having noted the upload.
            expect(answer := ask(page, "Why?")).to_contain_text(reply)
        picture = answer.locator("img[alt=picture]")
        expect(picture).to_have_js_property("naturalWidth", 980)  # three panels


def test_a_pasted_text_has_its_evidence_highlighted(page, tmp_path):
    REVIEWS.to_csv(tmp_path / "reviews.csv", index=False)
    source = ["--model", "tests.known:sentiment", "--data", "reviews.csv", "--target", "label"]
    with chat_server(tmp_path, *source, "--llm", "none") as url:
        page.goto(url)
        marked = ask(page, 'Why is "What an awful night" negative?').locator(
            "blockquote .font-bold"
        )
        expect(marked).to_have_text("awful")
        expect(marked).to_have_css("background-color", "rgb(255, 224, 122)")
