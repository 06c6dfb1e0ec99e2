"""What kind of model this is, what it reads and what it gives."""

from mea.inputs.dataset import Dataset
from mea.models import summary
from mea.models.model import Model
from mea.operations.definition import Example, Method, Operation
from mea.operations.job import Job
from mea.rendering.groups import tabulate
from mea.request import Request
from mea.results import Line, Result
from mea.words import count, escape, first_few, listing, number, percent, sentences

_GIVES = {
    "probability": "a probability for each class",
    "score": "a score for each class, which is not a probability",
    "label": "only its decision",
    "value": "a number",
}


class Fact(Line):
    fact: str
    value: str


class ModelInfo(Result):
    in_figures = ("cut_off",)

    lines: list[Fact]
    lead: str
    cut_off: float | None = None


def run(job: Job) -> ModelInfo:
    dataset, classifier = job.dataset, job.dataset.classifier
    adapter, rule = classifier.adapter, classifier.rule
    kind, (reads, columns) = summary.kind_of(adapter), _reads(dataset)
    facts = {
        "Kind": kind,
        "Size": summary.size_of(adapter),
        "Preprocessing": listing(summary.preprocessing(adapter)),
        "Reads": listing(first_few(columns, 30)) or reads,
        "Gives": _GIVES[rule.unit],
        "Output explained": adapter.output_name,
        **(_values(dataset) if dataset.is_regression else _classes(dataset)),
        "Predicts": dataset.descriptions.get(dataset.target or "") or dataset.target,
    }
    lead = f"The model is {kind}. It reads {reads} and gives {_GIVES[rule.unit]}."
    return ModelInfo(
        kind="model_info",
        input_kind=dataset.input_kind,
        unit=rule.unit,
        lines=[Fact(fact=fact, value=str(value)) for fact, value in facts.items() if value],
        lead=sentences(
            dataset.about,
            lead,
            _predicts(dataset) if dataset.is_regression else how_it_decides(classifier),
        ),
        quantity=dataset.quantity if dataset.is_regression else None,
        cut_off=rule.threshold,
        notes=[*classifier.notes],
    )


def _classes(dataset: Dataset) -> dict[str, str | None]:
    names = dataset.classifier.names
    is_renamed = dataset.outcome_names != names
    return {
        "Classes": listing(first_few(names, 30)),
        "True outcomes": listing(first_few(dataset.outcome_names, 30)) if is_renamed else None,
        "Favourable class": None if dataset.favourable is None else names[dataset.favourable],
        "Cut-off": _cut_off(dataset.classifier),
    }


def _values(dataset: Dataset) -> dict[str, str | None]:
    quantity = dataset.quantity
    return {
        "Units": quantity.units,
        "Typical prediction": quantity.show(quantity.typical),
        "Favourable": dataset.favourable_side and f"a {dataset.favourable_side} prediction",
    }


def _predicts(dataset: Dataset) -> str:
    quantity = dataset.quantity
    return (
        f"It is a regressor, with no classes and no cut-off. Its mean predicted {quantity.label} "
        f"over {count(quantity.rows, 'row')} is {quantity.show(quantity.typical)}."
    )


def how_it_decides(classifier: Model) -> str:
    names, rule = classifier.names, classifier.rule
    classes = f"The model's classes are {listing(first_few(names, 10))}."
    if rule.unit == "label":
        return classes
    if rule.threshold is None:
        return f"{classes} It decides on the one with the highest {rule.unit}."
    cut_off = _cut_off(classifier)
    return f"{classes} It decides {names[rule.positive]} once its {rule.unit} reaches {cut_off}."


def _cut_off(classifier: Model) -> str | None:
    rule = classifier.rule
    if rule.threshold is not None and rule.unit != "label":
        return (number if rule.unit == "score" else percent)(rule.threshold)
    return percent(0.5) if rule.unit == "probability" and len(classifier.names) == 2 else None


def _reads(dataset: Dataset) -> tuple[str, list[str]]:
    if columns := [group.name for group in dataset.groups]:
        return f"{count(len(columns), 'column')} of a table", columns
    return "a pair of texts" if len(dataset.input_columns) == 2 else f"a {dataset.noun}", []


def word(result: ModelInfo, request: Request) -> list[str]:
    columns = {"Fact": lambda line: line.fact, "Value": lambda line: line.value}
    return [escape(result.lead), tabulate(result.lines, columns)]


OPERATION = Operation(
    name="model_info",
    meaning="what kind of model this is",
    examples=[
        Example("What kind of model is this?"),
        Example("What does the model do?"),
        Example("Which classes can it predict?", needs=["classes"]),
        Example("What cut-off does it use?", needs=["classes"]),
        Example("How big is the model?"),
        Example("What does the model take as input, and how is that prepared?"),
    ],
    methods=[Method(about="group", takes=(), result=ModelInfo, run=run, word=word)],
    prominence=7,
    finds_its_rows=True,
)
