import re
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.special import expit

import mea
from mea.audit import run_audit
from mea.cli.main import main
from mea.operations.answering import answer
from mea.progress import Progress
from tests import known

pytestmark = pytest.mark.slow

TAG = "<img src=x onerror=alert(1)> [a](http://e.example) </style><script>"


def audited(agent, **options):
    return run_audit(agent.dataset, agent.pipeline, Progress(**options))


def loans():
    data, random = known.loans(), np.random.default_rng(1)
    return data.assign(y=(random.random(len(data)) < known.risk(data)).astype(int))


def leaky(rows):
    return expit(8 * rows["fee"] - 4).to_numpy()


def test_a_sound_model_gets_no_flag_and_progress_is_shown():
    steps = []
    audit = audited(known.agent(data=loans(), target="y", protected=["city"]), on_step=steps.append)
    assert audit.flags == []
    assert set(audit.skipped) == {"Drift and overfitting", "Challenger"}
    assert sum(step.done for step in steps) == len(audit.answers) + len(audit.skipped)


def test_the_worst_flag_is_first_and_every_question_can_be_asked():
    data = loans().assign(fee=lambda d: d["y"], country="UK", heavy=lambda d: d["debt"] > 20)
    agent = known.agent(leaky, data, target="y", protected=["heavy"], reference=data.assign(n1=9))
    flags = audited(agent).flags
    assert (flags[0].kind, flags[-1].kind) == ("leak", "data_quality")
    for flag in flags:
        assert answer(flag.question.request, agent.dataset, agent.pipeline, Progress()).findings
    assert [line["text"] for line in agent.explain("audit").findings[0].table] == [
        f.text for f in flags
    ]


@pytest.mark.parametrize(
    ("options", "skipped"),
    [
        ({"data": loans().drop(columns="y"), "target": None}, "Performance"),
        ({"data": loans().assign(y=0).query("debt < 20")}, "leak"),
        ({"data": loans().head(3)}, "disparity"),
        ({"data": loans().head(1)}, "Rules"),
        ({"reference": loans()[["debt"]].rename(columns={"debt": "z"})}, "Drift and overfitting"),
        ({"challenger": lambda rows: np.full((len(rows), 3), 1 / 3)}, "Challenger"),
        ({"model": known.declined}, "Calibration"),
    ],
)
def test_what_can_run_does_and_the_rest_says_why_not(options, skipped, tmp_path):
    audit = audited(
        known.agent(**{"data": loans(), "target": "y", "protected": ["city"]} | options)
    )
    assert audit.skipped[skipped]
    assert ["data_quality"] in [each.request.operations for each in audit.answers]
    assert not re.search(r"\b(nan|None|inf)\b", audit.save(tmp_path / "a.html").read_text("utf-8"))


def test_texts_and_pictures_get_the_checks_that_suit_them(tmp_path):
    pictures = mea.Agent(known.redness, known.photo_folder(tmp_path), llm="none")
    for agent in (known.reviewer(), pictures):
        audit = audited(agent)
        asked = {each.request.operations[0] for each in audit.answers}
        assert asked >= {"score", "shortcuts", "data_quality", "mistake_patterns"}
        assert "Rules" in audit.skipped and audit.save(tmp_path / "a.html").exists()


def test_the_report_is_private_and_nothing_in_it_is_markup(tmp_path):
    data = loans().assign(fee=lambda d: d["y"])
    data[TAG] = np.where(data["debt"] > 20, TAG, f"{TAG}2")
    names = {0: f"{TAG}0", 1: f"{TAG}1"}
    agent = known.agent(leaky, data, target="y", protected=[TAG], class_names=names, reference=data)
    file, tags = audited(agent).save(tmp_path / "audit.html"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page := file.read_text("utf-8"))
    assert "&lt;img src=x" in page
    assert not {tag for tag, _ in tags} & {"img", "script", "link", "iframe"}
    assert all(attributes["href"].startswith("#") for tag, attributes in tags if tag == "a")
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 0),
        (["--fail-on", "leak"], 3),
        (["--fail-on", "any"], 3),
        (["--fail-on", "data_quality"], 0),
        (["--fail-on", "drift"], 1),  # With no reference, it must not pass in silence.
    ],
)
def test_the_exit_status(options, status, tmp_path):
    loans().assign(fee=lambda d: d["y"]).to_csv(data := tmp_path / "loans.csv", index=False)
    source = ["--model", "tests.audit.test_audit:leaky", "--data", str(data), "--target", "y"]
    assert main(["audit", *source, "--out", str(tmp_path / "a.html"), *options]) == status
    assert (tmp_path / "a.html").exists()


@pytest.mark.parametrize(
    "options", [["--fail-on", "laek"], ["--out", "data.csv"], ["--out", "no/a.html"]]
)
def test_a_bad_option_is_refused_before_any_work(options, capsys):
    assert main(["audit", "--model", "absent.joblib", "--data", "absent.csv", *options]) == 1
    assert "absent" not in capsys.readouterr().err
