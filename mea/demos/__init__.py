"""Ready-made models to try MEA on. Each returns the arguments for an `Agent`."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

# With the nearest ImageNet class, model-labelled, where there is one.
_PHOTOS = (
    ("skimage.data", "chelsea.png", "tabby"),
    ("skimage.data", "coffee.png", "espresso"),
    ("skimage.data", "rocket.jpg", "missile"),
    ("skimage.data", "astronaut.png", None),
    ("skimage.data", "camera.png", "tripod"),
    ("skimage.data", "motorcycle_left.png", None),
    ("sklearn.datasets.images", "flower.jpg", "daisy"),
    ("sklearn.datasets.images", "china.jpg", "palace"),
)

# In the order of scikit-learn's columns, which calls the six blood measurements s1 to s6.
_DIABETES = {
    "age": "age in years",
    "sex": "sex (coded 1 or 2)",
    "bmi": "body mass index",
    "bp": "average blood pressure",
    "cholesterol": "total serum cholesterol",
    "ldl": "low-density lipoproteins",
    "hdl": "high-density lipoproteins",
    "cholesterol_ratio": "total cholesterol over HDL",
    "triglycerides": "log of serum triglycerides",
    "glucose": "blood sugar level",
    "progression": "disease progression, in points",
}


def loans() -> dict[str, Any]:
    """Boosted trees that approve or decline made-up loan applications."""
    from mea.demos import lending

    return lending.arguments()


def cancer() -> dict[str, Any]:
    """A forest on the Wisconsin breast cancer data (Wolberg, Street and Mangasarian, 1995)."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.ensemble import RandomForestClassifier

    source = load_breast_cancer(as_frame=True)
    diagnosis = source.target.map(dict(enumerate(source.target_names.tolist())))
    # Half of the rows are held back, so that the model makes some mistakes to ask about.
    model = RandomForestClassifier(random_state=0).fit(source.data[1::2], diagnosis[1::2])
    return {"model": model, "data": source.data.assign(diagnosis=diagnosis), "target": "diagnosis"}


def diabetes() -> dict[str, Any]:
    """A regression forest on the diabetes data (Efron, Hastie, Johnstone and Tibshirani, 2004)."""
    from sklearn.datasets import load_diabetes
    from sklearn.ensemble import RandomForestRegressor

    source = load_diabetes(as_frame=True, scaled=False)
    inputs = source.data.set_axis(list(_DIABETES)[:-1], axis=1)
    inputs = inputs.astype({"age": int, "sex": int, "cholesterol": int, "glucose": int})
    # Half of the rows are held back, so that its errors are not only those of rows that it knows.
    model = RandomForestRegressor(min_samples_leaf=5, max_features=0.5, random_state=0)
    return {
        "model": model.fit(inputs[1::2], source.target[1::2]),
        "data": inputs.assign(progression=source.target),
        "target": "progression",
        "descriptions": _DIABETES,
        "favourable": "low",
        "protected": ["age", "sex"],
        "about": "It predicts how far a patient's diabetes will have progressed a year from now.",
    }


def reviews() -> dict[str, Any]:
    """DistilBERT tuned on SST-2, with short reviews that a language model wrote and labelled."""
    return {
        "model": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "data": Path(__file__).with_name("reviews.csv"),
        "target": "sentiment",
        "class_names": ["negative", "positive"],
    }


def photos() -> dict[str, Any]:
    """ResNet-50, with photographs that scikit-image and scikit-learn ship."""
    import pandas as pd

    rows = [(str(files(package) / file), label) for package, file, label in _PHOTOS]
    data = pd.DataFrame(rows, columns=["path", "label"])
    return {"model": "microsoft/resnet-50", "data": data, "target": "label"}


DEMOS: dict[str, Callable[[], dict[str, Any]]] = {
    demo.__name__: demo for demo in (loans, cancer, diabetes, reviews, photos)
}
