"""The page as a person uses it. One tab serves every test, and one server each class of them."""

import csv
import html
import re
import shlex
from contextlib import contextmanager
from typing import Annotated

import pandas as pd
import pytest
from fastapi import Cookie, FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

import mea
from mea.chat.history import History
from mea.cli.main import main, parser
from mea.cli.source import open_agent
from mea.parser.understanding import Understood
from mea.request import Choice
from tests import known
from tests.chat.conftest import ANSWERS, CHART, answered, ask, download, ready, send, start
from tests.chat.held import Held
from tests.conftest import ROOT
from tests.servers import in_thread, until

pytestmark = pytest.mark.slow

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
MARRIED = [f"a long status that differs only at its very end: {end}" for end in ("women", "men")]
CUT_OFF = 0.4
LOANS = known.loans().assign(
    status=MARRIED * 200,
    late=lambda rows: ((known.risk(rows) >= CUT_OFF) ^ (rows["age"] > 62)).astype(int),
)
WRONG = LOANS.index[LOANS["age"] > 62]


@pytest.fixture(scope="module")
def tab(browser):
    (context := browser.new_context(viewport=LAPTOP)).set_default_timeout(120_000)
    yield context.new_page()
    context.close()


def sign_in(page, name):
    page.context.add_cookies([{"name": "who", "value": name, "domain": "127.0.0.1", "path": "/"}])


@contextmanager
def hosted(tab, agent, history=":memory:"):
    """Under a path, behind a login. The host's own page has the widget."""

    def user(who: Annotated[str | None, Cookie()] = None):
        return who

    app, widget = FastAPI(), (ROOT / "examples" / "widget.html").read_text()
    app.get("/")(lambda: HTMLResponse(widget.replace("http://127.0.0.1:8000", f"{url}/explain")))
    agent.parser.prepare = lambda: None  # Few of these tests need it, and it is slow to load.
    mea.mount(app, agent, "/explain", user=user, history=history)
    with in_thread(app) as url:
        sign_in(tab, "ann")
        tab.goto(f"{url}/explain/")
        yield url
        tab.goto("about:blank")


@pytest.fixture
def page(tab, site):
    """At the first screen of a new chat, with no new load of the page's scripts."""
    sign_in(tab, "ann")
    tab.set_viewport_size(LAPTOP)
    tab.keyboard.press("Escape")
    if "/login" in tab.url or tab.locator("#session-error").count():
        tab.goto(f"{site}/explain/")
    ready(tab)
    if not tab.locator("#welcome-screen").count():
        tab.click("#new-chat-button")
    tab.locator("#welcome-screen .mea-rows .mea-asks:not([inert])").first.wait_for()
    return tab


def press(scope, name):
    scope.get_by_role("button", name=name, exact=isinstance(name, str)).click()


def listed(page):
    return page.locator(".mea-list tbody th")


def chart_of(answer):
    (chart := answer.locator(CHART)).locator(".point").first.wait_for(state="attached")
    return chart


def assert_readable(chart):
    """No text is cut off, and the bars have most of the width."""
    cut, share = chart.evaluate("""chart => {
        const box = chart.getBoundingClientRect();
        const isCut = ({left, right}) => left < box.left - 1 || right > box.right + 1;
        const texts = [...chart.querySelectorAll("text")];
        const bars = [...chart.querySelectorAll(".point")].map(bar => bar.getBBox().width);
        return [
            texts.filter(each => isCut(each.getBoundingClientRect())).map(t => t.textContent),
            Math.max(...bars) / box.width,
        ];
    }""")
    assert not cut and share > 0.4


class TestTable:
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return Held()

    @pytest.fixture(scope="class")
    @classmethod
    def agent(cls, model):
        told = {"about": "Each row is a <b>loan</b>.", "descriptions": {"debt": "what is owed"}}
        return known.agent(model, LOANS, target="late", threshold=CUT_OFF, **told)

    @pytest.fixture(scope="class")
    @classmethod
    def history(cls, tmp_path_factory):
        return tmp_path_factory.mktemp("history") / "chats.sqlite"

    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, tab, agent, history):
        with hosted(tab, agent, history) as url:
            yield url

    @pytest.fixture
    def held(self, page, model):
        """A question about a what-if, which the model is in the middle of."""
        send(page, "predict", row_ids=[13])
        model.hold()
        more = {"feature": "debt", "action": "increase", "value": 1}
        start(page, "most_responsible", row_ids=[12], changes=[more])
        page.locator("#stop-button").wait_for()
        assert model.entered.wait(60)
        yield model
        model.release()

    def test_the_first_screen_introduces_the_model_and_a_row_can_be_found_and_picked(self, page):
        told = page.locator("#mea-introduction")
        for words in ("a <b>loan</b>", "Python function", "Approved or declined", "400 rows"):
            expect(told).to_contain_text(words)
        press(page, "See the columns")
        expect(page.get_by_role("dialog")).to_contain_text("what is owed")
        press(page, "Close")
        press(page, "Next")
        expect(listed(page)).to_have_text(["5", "6", "7", "8", "9"])
        page.get_by_label("Which to list").select_option("Decision: declined")
        page.get_by_label("Search the rows").fill("york women")
        is_found = (LOANS["city"] == "York") & (LOANS["status"] == MARRIED[0])
        found = LOANS.index[is_found & (known.risk(LOANS) >= CUT_OFF)]
        expect(page.locator(".mea-rows footer")).to_contain_text(f"1–5 of {len(found)}")
        expect(listed(page)).to_have_text([*map(str, found[:5])])
        page.get_by_label("Search the rows").fill("12")
        expect(page.locator(".mea-list tbody tr").first).to_contain_text("12declined97.3%")
        press(page, "Row 12")
        expect(answered(page, 0)).to_contain_text("row 12 is declined, mainly because")
        expect(page.locator("#thread-history a").first).to_contain_text("Why did row 12")

    def test_the_lead_the_verdict_and_the_chart_are_in_view_and_the_rest_is_folded(self, page):
        send(page, "show", row_ids=[3])  # so that there is something to scroll past
        answer = send(page, "most_responsible", row_ids=[12])
        for part in (chart_of(answer), *answer.get_by_role("article").all()[:2]):
            expect(part).to_be_in_viewport(ratio=0.99)
        expect(answer.get_by_role("article").nth(1)).to_contain_text("Confirmed")
        expect(masks := answer.get_by_text("with other rows' values")).to_be_hidden()
        press(answer, "Details of the test")
        expect(masks).to_be_visible()
        expect(page.locator("[data-step-type=tool]")).to_have_text(["How this was worked out"])
        press(page, "How this was worked out")
        expect(page.locator("#step-Check")).to_be_visible()

    def test_a_what_if_from_the_form_stays_in_view_is_explained_and_can_be_cleared(self, page):
        send(page, "predict", row_ids=[12])
        press(page, "What if…")
        expect(debt := page.get_by_label("debt", exact=True)).to_have_value("27")
        page.get_by_label("Slide debt").fill("10")
        expect(debt).to_have_value("10")
        page.get_by_label("age", exact=True).fill("50")
        risk = known.risk(LOANS.loc[[12]].assign(debt=10, age=50))[0]
        expect(page.locator("output")).to_contain_text(re.compile(f"approved.*{risk:.1%}"))
        press(page, "Ask")
        expect(answered(page, 1)).to_contain_text(f"{risk:.1%}")
        press(page, "Why did row 12 get this decision?")
        expect(answered(page, 2)).to_contain_text("row 12 is then approved")

        chips = page.locator(".mea-chip > span")
        page.reload()
        expect(chips).to_have_text(["Row 12", "debt is 10", "age is 50"])
        press(page, "Take back debt is 10")
        expect(answered(page, 3)).to_contain_text("row 12 is then declined")
        expect(chips).to_have_text(["Row 12", "age is 50"])
        press(page, "Clear Row 12")
        answered(page, 4)
        expect(chips).to_have_count(0)
        expect(ask(page, "What would change that?")).not_to_contain_text("row 12")

    def test_a_new_case_starts_from_typical_values_and_owns_up_to_them(self, page):
        press(page, "New case")
        expect(page.get_by_label("income", exact=True)).to_have_value(f"{LOANS.income.mean():.0f}")
        page.get_by_label("debt", exact=True).fill("-3")
        expect(page.locator("output")).to_contain_text("never negative")
        page.get_by_label("debt", exact=True).fill("30")
        page.get_by_label("city").select_option("Hull")
        press(page, "Ask")
        expect(answered(page, 0)).to_contain_text(re.compile("declined.*no value for 7 columns"))
        press(page, "What if…")
        page.get_by_label("The values that I left are right too").check()
        press(page, "Ask")
        expect(answered(page, 1)).not_to_contain_text("guess")
        expect(send(page, "help")).to_contain_text("a case of your own")

    def test_all_the_mistakes_can_be_paged_through_and_downloaded(self, page, tmp_path):
        answer = send(page, "mistakes")
        press(answer, "See the whole list")
        expect(footer := page.locator("dialog footer")).to_contain_text(f"1–10 of {len(WRONG)}")
        press(page, "Next")
        expect(footer).to_contain_text("11–20")
        second = listed(page).all_text_contents()
        press(page, "Close")
        file = download(page, answer.get_by_text("Download the whole list"), tmp_path)
        rows = [line["Row"] for line in csv.DictReader(file.read_text("utf-8-sig").splitlines())]
        assert sorted(map(int, rows)) == [*WRONG] and rows[10:20] == second

    def test_groups_with_long_names_and_their_classes_can_be_told_apart(self, page):
        chart = chart_of(send(page, "predict", by="status"))
        expect(chart).to_contain_text(re.compile(r"end:\s*women"))
        expect(chart).to_contain_text(re.compile(r"end:\s*men"))
        colours = chart.locator(".point path").evaluate_all("bars => bars.map(b => b.style.fill)")
        assert len({*colours}) == 2

    @pytest.mark.parametrize("operation", ["score", "mistake_patterns"])
    def test_how_good_it_is_and_where_it_goes_wrong_have_a_chart(self, page, operation):
        expect(chart_of(send(page, operation))).to_be_in_viewport()

    def test_a_chart_can_be_read_on_a_phone_in_the_dark(self, page):
        page.click("#theme-toggle")
        page.get_by_role("menuitem", name="Dark").click()
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert_readable(chart := chart_of(send(page, "predict", by="status")))
        ground, words = chart.locator(".main-svg").first, chart.locator(".gtitle")
        expect(ground).to_have_css("background-color", "rgba(0, 0, 0, 0)")
        expect(words).to_have_css("fill", re.compile(r"rgb\(2\d\d, 2\d\d, 2\d\d\)"))

    def test_a_question_back_and_an_error_each_have_buttons(self, page, agent, monkeypatch):
        choices = [Choice(label=f"Row {row}?", request=known.asking(row)) for row in (12, 13)]
        unsure = Understood(mea.Request(unclear="Which do you mean?"), choices)
        monkeypatch.setattr(agent.parser, "understand", lambda *_: unsure)
        answer = ask(page, "That one")
        expect(answer.locator(".message-content")).to_have_text("Which do you mean?")
        press(answer, "Row 13?")
        expect(answered(page, 1)).to_contain_text("row 13 is approved")
        error = send(page, "predict", row_ids=[9999])
        expect(error.get_by_role("button", name="for row 13").first).to_be_enabled()

    def test_every_control_has_a_name(self, page):
        send(page, "predict", row_ids=[12])
        for name in ("Send", "Search chats", "New chat"):
            expect(page.get_by_role("button", name=name, exact=True)).to_be_visible()
        assert not re.findall(
            r"- (?:button|textbox)(?! \").*", page.locator("body").aria_snapshot()
        )
        expect(page.locator(".sr-only[aria-live]")).to_contain_text("row 12 is declined")

    def test_an_answer_reaches_the_page_that_was_reloaded_meanwhile(self, page, held):
        page.reload()
        page.locator("#stop-button").wait_for()
        held.release()
        answer = answered(page, 1)
        expect(answer).to_contain_text("row 12 is then declined")
        expect(chart_of(answer)).to_be_in_viewport()
        expect(answer.get_by_role("button", name="What would change")).to_have_count(1)
        expect(page.locator("#mea-focus")).to_contain_text("debt goes up by 1")

    def test_an_answer_reaches_the_page_whose_connection_was_down(self, page, held, agent, history):
        chat, stored = page.url.rpartition("/")[2], History(history, agent.dataset)
        page.route("**/socket.io/**", lambda route: route.abort())
        with page.expect_event("requestfailed"):  # The poll that is open ends as the work goes on.
            held.release()
        until(lambda: len(stored.items(chat, "answer")) == 2, 60)
        page.unroute("**/socket.io/**")
        expect(chart_of(answered(page, 1))).to_be_visible()
        expect(page.locator(ANSWERS)).to_have_count(2)

    def test_a_question_that_the_server_never_finished_says_so(self, page, site, agent, history):
        send(page, "predict", row_ids=[12])
        chat, stored = page.url.rpartition("/")[2], History(history, agent.dataset)
        question = next(iter(stored.items(chat, "step").values()))
        stored.put(chat, "step", "last", question | {"id": "last"})  # as a kill leaves it
        page.reload()
        expect(answered(page, 1)).to_contain_text("did not finish")

    def test_a_chat_that_is_deleted_while_it_answers_stays_deleted(
        self, page, held, agent, history
    ):
        chat = page.url.rpartition("/")[2]
        (entry := page.locator(f"#thread-history a[href$='{chat}']")).hover()
        entry.locator("#thread-options").click()
        page.click("#delete-thread")
        press(page, "Confirm")
        expect(entry).to_have_count(0)
        held.release()
        send(page, "most_responsible", row_ids=[13])  # by when the other would have been stored
        stored = History(history, agent.dataset)
        assert stored.chat(chat) is None and not stored.items(chat, "answer")

    def test_a_search_finds_an_answers_words_in_any_case_and_every_chat(self, page, agent, history):
        stored = History(history, agent.dataset)
        for chat in map(str, range(25)):
            stored.touch(chat, "user ann")
            stored.put(chat, "step", "1", {"output": "Zoë is **declined**"})
        press(page, "Search chats")
        page.get_by_role("dialog").get_by_role("combobox").fill("ZOË is declined")
        expect(page.get_by_role("dialog").get_by_role("option")).to_have_count(25)

    def test_a_person_who_has_signed_out_is_refused(self, page, model):
        page.context.clear_cookies()
        calls = model.calls
        page.fill("#chat-input", "Why row 12?")
        page.click("#chat-submit")
        # Chainlit may leave for the login page, where the host's own refusal shows.
        expect(page.locator("body")).to_contain_text(re.compile("signed out|Log in first"))
        assert model.calls == calls and not page.locator(ANSWERS).count()


class TestPictures:
    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, tmp_path_factory):
        return known.photo_folder(tmp_path_factory.mktemp("private-folder"))

    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, tab, folder):
        data = {"path": [str(file) for file in sorted(folder.rglob("*.png"))]}
        data = pd.DataFrame(data).assign(label=["plain"] * 4 + ["square"] * 2)
        agent = mea.Agent(known.redness, data, target="label", image_column="path", llm="none")
        with hosted(tab, agent) as url:
            yield url

    def attach(self, page, *files):
        with page.expect_file_chooser() as asked:
            press(page, "Upload a picture")
        asked.value.set_files(files)

    def test_pictures_are_shown_and_their_paths_are_not(self, page, folder):
        expect(page.locator(".mea-card img").first).to_have_js_property("naturalWidth", 64)
        page.get_by_label("Which to list").select_option("Mistakes")
        expect(page.locator(".mea-card b")).to_have_count(2)
        assert folder.name not in page.content()
        for operation, rows in (("show", []), ("show", [0]), ("mistakes", [])):
            picture = send(page, operation, row_ids=rows).locator("img[alt=picture]")
            expect(picture).not_to_have_js_property("naturalWidth", 0)
        assert folder.name not in page.content()

    def test_two_pictures_alone_are_each_answered_and_their_chat_is_listed(self, page, tmp_path):
        known.photo(20).save(tmp_path / "square.png")
        known.photo().save(tmp_path / "plain.png")
        self.attach(page, tmp_path / "square.png", tmp_path / "plain.png")
        expect(page.locator("#message-composer img")).to_have_count(2)
        page.click("#chat-submit")
        expect(answered(page, 0)).to_contain_text("this picture is square")
        expect(answered(page, 1)).to_contain_text("this picture is plain")
        expect(page.locator("#thread-history a").first).to_contain_text("A picture")

    @pytest.mark.parametrize(
        ("name", "content", "told"),
        [("empty.png", b"", "This file is empty"), ("a.pdf", b"%PDF", r"must be \.jpg")],
    )
    def test_a_file_that_is_no_picture_gets_a_plain_word(self, page, tmp_path, name, content, told):
        (tmp_path / name).write_bytes(content)
        self.attach(page, tmp_path / name)
        expect(page.get_by_text(re.compile(told))).not_to_contain_text("image/")


def test_a_text_can_be_found_pasted_and_edited(tab):
    with hosted(tab, known.reviewer()):
        tab.get_by_label("Search the texts").fill("cinema")
        expect(tab.locator(".mea-card")).to_have_text([re.compile("Row 4 positivemistake.*sleep")])
        press(tab, "Paste a text")
        tab.get_by_label("text", exact=True).fill("Why row 3? It was awful")  # and is not parsed
        press(tab, "Ask")
        expect(answered(tab, 0).locator("blockquote .font-bold")).to_have_text("awful")
        press(tab, "What if…")
        expect(text := tab.get_by_label("text", exact=True)).to_have_value(
            "Why row 3? It was awful"
        )
        text.fill("It was great")
        expect(tab.locator("output")).to_contain_text("positive")


def test_a_regressor_has_its_first_screen_and_its_form(tab):
    with hosted(tab, known.valuer()):
        expect(tab.locator("#mea-introduction")).to_contain_text("What it predictsMonthly rent")
        tab.get_by_label("Search the rows").fill("12")
        expect(tab.locator(".mea-list tbody tr").first).to_contain_text("121,380")
        press(tab, "Row 12")
        expect(answered(tab, 0)).to_contain_text("1,380 euros")
        expect(tab.get_by_role("main")).to_contain_text("Why did row 12 get this prediction?")
        press(tab, "What if…")
        area = tab.get_by_label("area", exact=True)
        area.fill(f"{float(area.input_value()) + 10:g}")
        expect(tab.locator("output")).to_contain_text("1,480 euros")
        press(tab, "Ask")
        expect(answered(tab, 1)).to_contain_text("1,480 euros")


def test_reports_have_their_own_names_and_a_command_that_works(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known.loans().to_csv("loans.csv", index=False)
    source = ["--model", "tests.known:risk", "--data", "loans.csv", "--llm", "none"]
    with hosted(tab, open_agent(parser().parse_args(["chat", *source]))):
        links = (send(tab, "predict", row_ids=[row]).get_by_text("a report") for row in (12, 13))
        first, second = (download(tab, link, tmp_path) for link in links)
    assert "row-12" in first.name and "row-13" in second.name
    command = shlex.split(
        html.unescape(re.findall(r">(mea ask --repeat[^<]+)", first.read_text())[0])
    )
    assert main(command[1:]) == 0


def test_the_widget_gives_another_user_and_another_model_a_fresh_chat(tab, tmp_path):
    def opened(url, name):
        sign_in(tab, name)
        tab.goto(url)
        press(tab, "Ask the model")
        ready(tab)

    def pick(row):
        expect(tab.locator("#mea-introduction")).to_be_visible()
        tab.click("#mea-browse")
        press(tab, re.compile(rf"Row {row}\b"))
        return answered(tab, 0)

    history = tmp_path / "chats.sqlite"
    with hosted(tab, known.agent(), history) as url:
        opened(url, "ann")
        assert_readable(chart_of(pick(1)))
        remembered = tab.evaluate("getChainlitCopilotThreadId()")
        opened(url, "bob")
        expect(pick(2)).to_contain_text("row 2")
        opened(url, "bob")
        expect(tab.locator(ANSWERS)).to_contain_text(["row 2"])
        assert tab.url == f"{url}/"
    with hosted(tab, known.reviewer(), history) as url:  # Another port has its own storage.
        tab.evaluate("id => localStorage['chainlit-copilot-thread-id'] = `\"${id}\"`", remembered)
        opened(url, "ann")
        expect(pick(0)).to_contain_text("awful")
