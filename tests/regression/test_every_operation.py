"""Each operation answers for a regressor in its own terms, or says that it does not apply."""

import re

import pytest

import mea
from mea.operations import OPERATIONS
from mea.operations.answering import answer, charts, word
from mea.operations.examples import filled, fillings
from mea.progress import Progress
from mea.results import Answer
from tests import known

OF_CLASSES = {"threshold", "letter"}
CLASS_WORDS = re.compile(r"\b(?:(?i:class(?:es|ed)?|decisions?|decides?|probability)|None|nan)\b")


@pytest.fixture(scope="module", params=["table", "text"])
def agent(request):
    if request.param == "text":
        return known.rater()
    data = known.flats(240).drop(columns=["n1", "n2", "n3"])
    return known.valuer(
        data=data.head(120),
        reference=data.tail(120),
        challenger=lambda rows: known.rent(rows) + 150 * (rows["floor"] == 0),
        protected=["city"],
        descriptions={"rent": "monthly rent, in <b>[€]"},  # which must stay text
    )


@pytest.mark.parametrize("name", OPERATIONS)
def test_it_answers_its_examples_or_does_not_apply(agent, name):
    dataset, operation = agent.dataset, OPERATIONS[name]
    if name in OF_CLASSES:
        with pytest.raises(mea.MeaError, match="does not apply to this model"):
            agent.explain(name)
        return
    if name == "concept":
        with pytest.raises(mea.MeaError, match="a network's hidden layer"):
            agent.explain(name, [0])
        return
    choices = list(filled(operation, dataset, fillings(dataset)))
    assert choices or dataset.input_kind == "text"
    for choice in choices:
        try:
            reply = answer(choice.request, dataset, agent.pipeline, Progress(), was_typed=True)
        except mea.MeaError as error:
            assert name == "misleading" and "about right" in str(error), choice.label
            continue
        again = Answer.model_validate_json(reply.model_dump_json())
        assert word(again.findings, again.request, again.reading) == reply.text
        assert all(figure.data for figure in charts(again))
        assert not re.search(r"(?<!\\)(<b>|\[€)", reply.text), choice.label
        if name not in ("define", "model_info"):
            assert not CLASS_WORDS.findall(reply.text), (choice.label, reply.text)
