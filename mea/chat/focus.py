"""What is in focus, as the bar above the question box shows it."""

from typing import Any

from mea.inputs.dataset import Dataset
from mea.operations.reading import in_focus
from mea.rendering.conditions import changes
from mea.request import Request
from mea.words import capital


def shown(subject: Request, dataset: Dataset) -> dict[str, Any] | None:
    """Its name, and each thing that is supposed of it with the request that takes that back."""
    if not in_focus(subject, dataset):
        return None

    def without(**fields: Any) -> dict[str, Any]:
        request = subject.model_copy(update={"operations": ["predict"], **fields})
        return request.model_dump(mode="json", exclude_defaults=True)

    def named(request: Request) -> str:
        return (in_focus(request, dataset) or "all rows").removeprefix("In focus: ")

    no_edit: dict[str, Any] = {"words": [], "replacement": None, "place": None, "box": None}
    name = named(Request(**without(changes=[], **no_edit)))
    supposed = [
        {
            "label": changes([change], dataset),
            "without": without(changes=[each for each in subject.changes if each is not change]),
        }
        for change in subject.changes
    ]
    if subject.words or subject.place or subject.box:
        label = named(Request(**without(changes=[]))).removeprefix(f"{name}, ")
        supposed.append({"label": label, "without": without(**no_edit)})
    return {"name": capital(name), "supposed": supposed, "subject": without(operations=[])}
