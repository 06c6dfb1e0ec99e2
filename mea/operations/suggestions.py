"""The natural next questions after an answer."""

from mea.inputs.dataset import Dataset
from mea.rendering.figures import subject
from mea.request import Request
from mea.results import Finding

_MOST = 3


def suggestions(finding: Finding, request: Request, dataset: Dataset) -> list[str]:
    """Worded as follow-ups, so that they keep whatever the question was about."""
    is_table, has_truth = dataset.input_kind == "table", dataset.has_truth
    rows = [record["row"] for record in finding.table if "row" in record]
    if finding.kind == "help":
        return [record["question"] for record in finding.table][:_MOST]
    if finding.kind == "mistakes" and rows:
        offers = {"misleading": f"What misled the model on row {rows[0]}?"}
        offers["mistake_patterns"] = "What patterns are there in the mistakes?"
    elif rows:
        offers = {"most_responsible": f"Why did row {rows[0]} get its decision?"}
    elif finding.rows is None or finding.row_id is not None:
        about = subject(finding)
        offers = {
            "most_responsible": f"Why did {about} get this decision?",
            "flip": f"What would change the decision for {about}?",
            "narrative": f"Tell me the story of {about}",
            "least_responsible": f"What mattered least for {about}?",
        }
        if finding.kind == "narrative":
            offers = {"short": "Shorter", "customer": "Write it for the customer"} | offers
    else:
        about = "for them" if request.filters and not request.versus else "overall"
        offers = {
            "importance": f"What are the most important features {about}?"
            * (dataset.input_kind != "image"),
            "score": f"How accurate is the model {about}?" * has_truth,
            "mistakes": f"Show me some mistakes {about}".removesuffix(" overall") * has_truth,
            "predict": f"What does the model predict {about}?",
            "interactions": f"Which features interact {about}?" * is_table,
        }
    done = {*request.operations, request.length, request.reader}
    return [text for name, text in offers.items() if text and name not in done][:_MOST]
