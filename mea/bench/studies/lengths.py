"""The time for 200 words and for 2,000, made by joining IMDb reviews."""

from collections.abc import Iterator
from pathlib import Path

from mea.agent import Agent
from mea.bench.studies.measuring import figures, summary
from mea.bench.studies.models import DISTILBERT
from mea.environment.measuring import timed
from mea.io.files import read_table
from mea.results import Record

ITEMS = 3


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    reviews = read_table(folder / "text/imdb/test.csv.gz")
    bag = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(reviews.text, reviews.label)
    for name, model in (("TF-IDF", bag), ("DistilBERT", DISTILBERT)):
        agent = Agent(model, reviews, text_columns="text", llm="none")
        for item in range(items):
            words = " ".join(reviews.text[100 * item :][:100]).split()
            record: Record = {"pair": name}
            for length in (200, 2000):
                text = " ".join(words[:length])
                answer, seconds = timed(agent.explain, "most_responsible", texts=[text])
                record |= figures(f"{length} words", answer.findings[0].check, seconds)
            yield record
