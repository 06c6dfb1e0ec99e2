"""Small models to ask about, and a short way to write what a question should be read as."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import mea
from mea.parser.composing import compose
from mea.parser.state import State
from mea.parser.training.corpus import read_line
from mea.request import Bracket, Goal
from tests import known


@cache
def lender(**options):
    draw, size = np.random.default_rng(0), 400
    data = pd.DataFrame(
        {
            "checking_account": draw.choice(["overdrawn", "low", "high", "no account"], size),
            "duration": draw.integers(6, 73, size),
            "amount": draw.integers(250, 18_000, size),
            "purpose": draw.choice(["repairs", "car", "business", "education"], size),
            "property": draw.choice(["real estate", "savings", "nothing"], size),
            "other_plans": draw.choice(["bank", "stores", "none"], size),
            "employment": draw.choice(["unemployed", "employed", "retired"], size),
            "schooling": draw.choice(["primary", "secondary", "bachelor", "master"], size),
            "residence": draw.integers(1, 5, size),
            "age": draw.integers(19, 76, size),
            "sex": draw.choice(["male", "female"], size),
            "applicant": [f"Ann Example{n}" for n in range(size - 1)] + ["Jo Placeholder"],
            "notes": [
                f"called on day {n} about {('arrears', 'a card')[n % 2]}" for n in range(size)
            ],
        }
    )

    def risk(rows):
        overdrawn = (rows["checking_account"] == "overdrawn").to_numpy(float)
        return expit(
            rows["duration"] / 20 + rows["amount"] / 6000 - rows["age"] / 25 + overdrawn - 2.5
        )

    return mea.Agent(
        risk,
        data.assign(default=(draw.random(size) < risk(data)).astype(int)),
        target="default",
        features=[name for name in data if name != "applicant"],
        class_names={0: "approved", 1: "declined"},
        outcome_names={0: "repaid", 1: "defaulted"},
        favourable="approved",
        threshold=0.4,
        descriptions={
            "duration": "term of the loan in months",
            "amount": "amount borrowed",
            "residence": "years at this address",
        },
        **{"llm": "none"} | options,
    )


@cache
def reviewer():
    soup = pd.DataFrame({"text": ["The soup was awful and cold"], "label": ["negative"]})
    return known.reviewer(data=pd.concat([known.REVIEWS, soup], ignore_index=True))


def photographer(folder):
    classes = ["tabby cat", "Persian cat", "beagle", "rocket", "teapot", "daisy"]
    for name in ("rocket", "garden", "kitchen"):
        known.photo(len(name)).save(folder / f"{name}.jpg")

    def model(images):
        return softmax(np.outer(known.redness(images), np.arange(len(classes))), axis=1)

    return mea.Agent(model, folder, class_names=classes, llm="none")


def composed(agent, *rows):
    """What marked-up lines come to, with no encoder in between."""
    vocabulary, state = agent.parser.vocabulary, State()
    for row in rows:
        request = compose(read_line(row, vocabulary).parse(), vocabulary, state)
        state = state.after(mea.Answer(text="", request=request))
    return brief(request)


def last(agent, turns):
    chat = agent.conversation()
    return [chat.ask(turn) for turn in turns.split(" >> ")][-1]


def brief(request):
    """Its operations, then each field that is set."""
    fields = request.model_dump(exclude_defaults=True).keys() - {"operations"}
    told = (f"{name}={_brief(getattr(request, name))}" for name in sorted(fields))
    return " ".join([*request.operations, *told])


def _brief(value):
    if isinstance(value, list):
        joints = ["|" if getattr(each, "join", "") == "or" else "," for each in value]
        return "".join(joint + _brief(each) for joint, each in zip(joints, value, strict=True))[1:]
    if isinstance(value, Goal):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return ",".join(f"{key}:{each}" for key, each in value.items())
    if isinstance(value, Bracket):
        return f"{'not' if value.negated else ''}({_brief(value.filters)})"
    if hasattr(value, "op"):
        return f"{value.feature or value.on}{value.op}{value.value}"
    if hasattr(value, "action"):
        sign = {"set": ":", "increase": "+", "decrease": "-"}[value.action]
        return f"{value.feature}{sign}{value.value}{'%' if value.percent else ''}"
    return str(value)
