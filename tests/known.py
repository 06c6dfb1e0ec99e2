"""Small models whose true explanations are known."""

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit

import mea
from mea.models.budget import Budget

CLASSES = {0: "approved", 1: "declined"}


def loans(rows=400):
    """Eight columns, of which `risk` reads debt, then income, then a little of age."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "debt": random.normal(20, 5, rows).round(1),
            "income": random.normal(50, 10, rows).round(),
            "age": random.integers(20, 70, rows),
            "city": random.choice(["Leeds", "York", "Hull"], rows),
            **{name: random.normal(size=rows).round(2) for name in ("n1", "n2", "n3", "n4")},
        }
    )
    frame.loc[12, ["debt", "income", "age"]] = [27.0, 42.0, 45]
    frame.loc[13, ["debt", "income", "age"]] = [14.0, 58.0, 45]
    return frame


def risk(rows):
    margin = 0.4 * (rows["debt"] - 20) - 0.1 * (rows["income"] - 50) - 0.01 * (rows["age"] - 45)
    return expit(margin.to_numpy(float))


def declined(rows):
    return (risk(rows) > 0.5).astype(int)


def agent(model=risk, data=None, **options):
    options = {"llm": "none", "class_names": CLASSES} | options
    return mea.Agent(model, loans() if data is None else data, **options)


def flats(rows=400):
    """Eight columns, of which `rent` reads area, then distance, then city and a little of age.

    The true rent is the predicted one with noise of 20, and 150 more for the ground floor.
    """
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "area": random.normal(70, 15, rows).round(),
            "distance": random.uniform(0, 10, rows).round(1),
            "age": random.integers(0, 60, rows),
            "city": random.choice(["Leeds", "York", "Hull"], rows),
            "floor": random.integers(0, 6, rows),
            **{name: random.normal(size=rows).round(2) for name in ("n1", "n2", "n3")},
        }
    )
    frame.loc[12, ["area", "distance", "age", "city"]] = [100.0, 1.0, 30, "Leeds"]  # 1,380
    frame.loc[13, ["area", "distance", "age", "city"]] = [50.0, 9.0, 30, "Leeds"]  # 640
    noise = random.normal(0, 20, rows) + 150 * (frame["floor"] == 0)
    return frame.assign(rent=(rent(frame) + noise).round())


def rent(rows):
    town = rows["city"].map({"Leeds": 0, "York": 60, "Hull": -60}).astype(float)
    values = 10 * rows["area"] - 30 * rows["distance"] - (rows["age"] - 30) + town + 410
    return values.to_numpy(float)


def valuer(model=rent, data=None, **options):
    """A regressor."""
    usual = {"llm": "none", "output": "value", "target": "rent"}
    usual["descriptions"] = {"rent": "monthly rent, in euros"}
    return mea.Agent(model, flats() if data is None else data, **usual | options)


def asking(row=12, kind="most_responsible"):
    return mea.Request(operations=[kind], row_ids=[row])


def why(agent, row=12, kind="most_responsible"):
    return agent.explain(kind, rows=[row]).findings[0]


def named(finding):
    return [part.feature or part.text for part in finding.parts]


def case_of(agent, row=12):
    dataset = agent.dataset
    return dataset.case(dataset.ids.position(row), Budget(dataset.limits))


def positions(case, *labels):
    return tuple([part.label for part in case.parts].index(label) for label in labels)


WORD_WEIGHTS = {"awful": -4, "dull": -2, "fine": 1, "great": 3, "难": -4}
REVIEWS = pd.DataFrame(
    [
        ("The plot was awful but the cast was fine today", "negative"),
        ("A great film with a fine score and a story", "positive"),
        ("Not dull for one minute of the whole film", "positive"),
        ("Never dull and I want to see it again", "positive"),
        ("Great if you like to sleep in a cinema", "negative"),
        ("A fine film and I want to see it again", "positive"),
    ],
    columns=["text", "label"],
)


def sentiment(texts):
    """Adds up the weights of the words that it knows, wherever they stand."""
    return expit([sum(w * t.lower().count(k) for k, w in WORD_WEIGHTS.items()) for t in texts])


def reviewer(model=sentiment, data=REVIEWS, **options):
    return mea.Agent(
        model, data, **{"text_columns": ["text"], "target": "label", "llm": "none"} | options
    )


def stars(texts):
    """A regressor of texts, to which each word adds half of its weight."""
    return np.array([3 + sum(w * t.count(k) for k, w in WORD_WEIGHTS.items()) / 2 for t in texts])


def rater():
    random = np.random.default_rng(0)
    words = "the a film plot cast was and story today score awful dull fine great it see"
    texts = [" ".join(random.choice(words.split(), 7)) for _ in range(200)]
    data = pd.DataFrame({"text": texts, "rating": stars(texts) + random.normal(0, 0.3, 200)})
    return reviewer(stars, data, target="rating", output="value")


def photo(left=None, top=8, size=(64, 48)):
    """Dark noise with, if `left` is given, a red square of side 12."""
    pixels = np.random.default_rng(left or 0).integers(0, 60, (size[1], size[0], 3), dtype="u1")
    if left is not None:
        pixels[top : top + 12, left : left + 12] = (255, 0, 0)
    return Image.fromarray(pixels)


def redness(images):
    reds = [np.asarray(image, dtype=float) @ [1, -0.5, -0.5] for image in images]
    return expit([(red > 240).sum() / 24 - 3 for red in reds])


def photo_folder(folder):
    """Rows 0 and 1 are plain, 2 and 3 are mislabelled as plain, and 4 and 5 have a square."""
    for row, left in enumerate([None, None, 4, 30, 44, 8]):
        (place := folder / ("plain" if row < 4 else "square")).mkdir(exist_ok=True)
        photo(left).save(place / f"{row}.png")
    return folder


def covers(box, left, top, side=12):
    """The share of a square that a box holds."""
    width = min(box[2], left + side) - max(box[0], left)
    return max(width, 0) * max(min(box[3], top + side) - max(box[1], top), 0) / side**2
