import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn

import mea
from mea.explainers.tools import TOOLS, usable_tools
from mea.models.budget import Budget
from tests.conftest import downloaded
from tests.known import REVIEWS, WORD_WEIGHTS, case_of, named, reviewer, sentiment, why

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWER = reviewer()


def pasted(agent, *texts, kind="most_responsible"):
    return agent.explain(kind, texts=list(texts)).findings[0]


def tokenize(texts):
    """Pads with 0, gives unknown words 1, and reads twenty words."""
    ids = {word: at for at, word in enumerate(WORD_WEIGHTS, 2)}
    rows = [[ids.get(word, 1) for word in text.lower().split()[:20]] for text in texts]
    return torch.tensor([row + [0] * (20 - len(row)) for row in rows])


class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        weights = torch.tensor([0.0, 0, *WORD_WEIGHTS.values()])[:, None]
        self.embedding = nn.Embedding.from_pretrained(weights)

    def forward(self, ids):
        return self.embedding(ids).sum(1)


@pytest.mark.parametrize("by_name", [False, True])
def test_a_scikit_learn_pipeline(by_name):
    words = make_column_transformer((CountVectorizer(), "text")) if by_name else CountVectorizer()
    data = pd.DataFrame({"text": ["it was a good day", "it was a bad day"] * 5, "y": [1, 0] * 5})
    model = make_pipeline(words, LogisticRegression()).fit(
        data[["text"]] if by_name else data.text, data.y
    )
    options = {"text_columns": "text"} if by_name else {}
    assert named(why(mea.Agent(model, data, target="y", llm="none", **options), 1)) == ["bad"]


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("😀😀 so  very\tAWFUL!! 👩‍👩‍👧 and that is all", ["AWFUL!!"]),
        ("dull start then a dull end to the evening", ["dull", "dull"]),
        ("这部电影很难看，我不想再看了。", ["难"]),  # noqa: RUF001
    ],
)
def test_evidence_is_spans_of_the_original(text, evidence):
    finding = pasted(REVIEWER, text)
    assert [text[part.start : part.end] for part in finding.parts] == named(finding) == evidence
    assert len({part.start for part in finding.parts}) == len(evidence)


def test_a_pair_says_which_text_holds_the_evidence():
    data = pd.DataFrame({"premise": ["a fine day out there"], "hypothesis": ["so it is awful"]})
    asked = mea.Agent(
        lambda pairs: sentiment([second for _, second in pairs]),
        data,
        text_columns=["premise", "hypothesis"],
        llm="none",
    )
    (part,) = why(asked, 0).parts
    assert (part.feature, part.start, part.text) == ("hypothesis", 9, "awful")


@pytest.mark.parametrize(
    "options",
    [
        {"model": Bag(), "tokenizer": tokenize},
        {"model": lambda texts: sentiment([" ".join(text.split()[:20]) for text in texts])},
    ],
    ids=["tokenizer", "truncates in private"],
)
def test_an_unread_tail_is_marked_and_never_cited(options):
    text = "so " * 5 + "dull " + "so " * 13 + "fine " + "awful great " * 20
    asked = reviewer(**options)
    answer = asked.explain("most_responsible", texts=[text])
    assert named(answer.findings[0]) == ["dull"]
    assert answer.findings[0].check.after == pytest.approx(1 - sentiment(["fine"])[0])
    assert "reads no further" in answer.text
    assert all(
        p.end <= text.index("awful") for p in pasted(asked, text, kind="least_responsible").parts
    )


def test_a_long_text_is_searched_from_sentences_down_to_words():
    filler = "We sat in the dark and watched it to the end. "
    short, long = (pasted(REVIEWER, filler * n + "It was awful. " + filler * n) for n in (9, 90))
    assert named(short) == named(long) == ["awful."]
    assert long.model_calls <= short.model_calls


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["sensitivity", "shap", "lime", "integrated_gradients", "smoothgrad"]
)
def test_every_tool_finds_the_words(name):
    weights = TOOLS[name].run(case_of(reviewer(Bag(), tokenizer=tokenize), 0)).weights
    assert (weights.argmax(), weights.argmin()) == (3, 8)  # "awful" and "fine"


@pytest.mark.slow
def test_a_recurrent_network_gets_only_tools_that_apply():
    class Recurrent(Bag):
        def __init__(self):
            super().__init__()
            self.lstm, self.head = nn.LSTM(1, 2, batch_first=True), nn.Sequential(nn.ReLU())

        def forward(self, ids):
            return self.head(self.lstm(self.embedding(ids))[0].sum(1)) + 2

    tools = usable_tools(case := case_of(reviewer(Recurrent(), tokenizer=tokenize), 0))
    assert "guided_backprop" not in [tool.name for tool in tools]
    assert np.isfinite(TOOLS["integrated_gradients"].run(case).weights).all()


@given(st.text("ab \n😀难.", min_size=1).filter(str.strip), st.randoms())
def test_a_mask_deletes_its_words_and_no_others(text, random):
    case = REVIEWER.dataset.pasted([text], Budget(mea.Limits()))
    mask = np.array([random.random() < 0.5 for _ in case.parts])
    (rendered,) = case.render(mask[None], np.zeros(1, dtype=int))
    kept = [word for word, hidden in zip(case.words, mask, strict=True) if not hidden]
    assert "".join(rendered.split()) == "".join(kept)


def test_bad_texts_get_a_message():
    with pytest.raises(mea.MeaError, match="empty"):
        why(reviewer(data=REVIEWS.assign(text=["", *REVIEWS.text[1:]])), 0)
    with pytest.raises(mea.MeaError, match=r"limits\.text_characters"):
        pasted(REVIEWER, "a " * 100_001)
    with pytest.raises(mea.MeaError, match="tokenizer"):
        reviewer(Bag())


@pytest.mark.slow
def test_a_real_transformer_by_name_and_as_a_pipeline():
    from transformers import pipeline

    text = "An unforgettably wonderful evening at the theatre with our neighbours"
    classify = pipeline("text-classification", downloaded(DISTILBERT))
    by_name, piped = (
        mea.Agent(model, REVIEWS, target="label", llm="none") for model in (DISTILBERT, classify)
    )
    finding = pasted(piped, text)
    assert (finding.predicted, finding.check.rests_on) == ("POSITIVE", ["paper", "second"])
    assert finding.check.before == pytest.approx(classify(text)[0]["score"], abs=1e-5)
    assert "wonderful" in " ".join(named(finding))
    assert all(part.text == text[part.start : part.end] for part in finding.parts)
    case = by_name.dataset.pasted([text], Budget(mea.Limits()))
    assert TOOLS["integrated_gradients"].run(case).weights.argmax() == 2
    long = pasted(by_name, "It is so-so. " * 200, kind="predict")
    assert 0 < long.texts[0].read < len(long.texts[0].text)
    assert by_name.dataset.truth.tolist() == [0, 1, 1, 1, 0, 1]
