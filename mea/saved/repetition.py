"""Repeating the check of a saved answer.

Asking the question again would not do: a language model, or a search on a faster machine, may make
another claim. So the request takes its usual path, with the saved claims in place of the agents'.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mea.agent import Agent
from mea.agents.narrative import as_told
from mea.errors import MeaError
from mea.inputs.fingerprint import fingerprints
from mea.io.pictures import open_photo
from mea.operations.answering import answer, word
from mea.progress import Progress
from mea.results import Finding
from mea.saved.claims import SavedClaims
from mea.saved.first_release import as_first_released
from mea.saved.record import WORDING, SavedAnswer, installed
from mea.words import count

_TOLERANCE = 1e-4  # float32 networks differ in the fifth digit between machines
_COMPARED = {
    "letter",
    *("kind", "row_id", "predicted", "rival", "truth", "outputs", "threshold", "check"),
    *("outcomes", "edits", "original", "texts", "table", "figures", "rows", "sampled"),
    *("side", "towards", "assumed"),
    *("value", "quantity", "reference", "reference_name", "goal", "nearest"),
}


@dataclass
class Repetition:
    """The check held if there are no `differences`."""

    saved: SavedAnswer
    """The record that was read."""
    text: str
    """What this version of MEA makes of the saved findings."""
    differences: list[str] = field(default_factory=list)
    """Each thing that did not come out as it was saved."""
    figures: int = 0
    """How many numbers were worked out again and compared."""

    def __str__(self) -> str:
        here = installed()
        versions = [
            f"Saved with {name} {version}; here it is {here.get(name, 'absent')}."
            for name, version in self.saved.versions.items()
            if here.get(name) != version
        ]
        verdict = ["Not repeated:", *(f"- {line}" for line in self.differences)]
        if not self.differences:
            verdict = [
                "Repeated: the model and the data have the saved fingerprints, and "
                f"{count(self.figures, 'figure')} came out as saved."
            ]
        if self.saved.wording != WORDING:
            versions.append(
                "Another version of MEA worded this answer, so its saved words were not checked. "
                "Those above were made now, from its findings."
            )
        return "\n".join([self.text, "", *versions, *verdict])

    def compare(self, saved: Any, now: Any, place: str) -> None:
        if isinstance(saved, dict) and isinstance(now, dict):
            for key in saved | now:
                self.compare(saved.get(key), now.get(key), f"{place}, {key}")
        elif isinstance(saved, list) and isinstance(now, list) and len(saved) == len(now):
            for number, pair in enumerate(zip(saved, now, strict=True), 1):
                self.compare(*pair, f"{place} {number}")
        else:
            is_figure = all(type(each) in (int, float) for each in (saved, now))
            self.figures += is_figure
            is_close = is_figure and math.isclose(saved, now, rel_tol=_TOLERANCE, abs_tol=1e-5)
            if saved != now and not is_close:
                self.differences.append(f"{place}: saved {saved!r:.80}, now {now!r:.80}.")


def repeated(agent: Agent, saved: SavedAnswer) -> Repetition:
    answer = saved.answer
    if not answer.findings:
        raise MeaError("That question had no answer, so there is no check to repeat.")
    found = Repetition(saved, word(answer.findings, answer.request, answer.reading))
    for name, digest in fingerprints(agent.dataset).items():
        if digest != saved.fingerprints.get(name):
            found.differences.append(f"The {name} has another fingerprint.")
    if saved.wording == WORDING and found.text != answer.text:
        found.differences.append("The words are not those that this MEA makes of the findings.")
    try:
        pairs = list(_checked_again(agent, saved))
    except MeaError as error:
        found.differences.append(f"The check could not be run. {error}")
        return found
    for number, (then, now) in enumerate(pairs, 1):
        if saved.wording == 1:
            now = as_first_released(then, now, answer.request, agent.dataset)
        found.compare(_figures(then, now), _figures(now, then), f"Finding {number}")
    return found


def _checked_again(agent: Agent, saved: SavedAnswer) -> Iterator[tuple[Finding, Finding]]:
    request, findings = saved.answer.request, saved.answer.findings
    upload = open_photo(png, agent.dataset.limits) if (png := saved.png) else None

    def run(claims: list[Finding], changes: dict[str, Any], **story: Any) -> Iterator[Any]:
        asked = request.model_copy(update=changes)
        again = answer(
            asked, agent.dataset, SavedClaims.of(claims), Progress(), upload=upload, story=story
        ).findings
        if len(again) != len(claims):
            raise MeaError("The request leads to another number of findings.")
        return zip(claims, again, strict=True)

    if others := [finding for finding in findings if not finding.story]:
        yield from run(others, {"operations": [o for o in request.operations if o != "narrative"]})
    for finding in findings:
        if finding.story:  # Given as a draft, it comes back whole only if it passes.
            rows = [] if finding.row_id is None else [finding.row_id]
            changes = {"operations": ["narrative"], "row_ids": rows}
            yield from run([finding], changes, **as_told(finding))


def _figures(finding: Finding, other: Finding) -> dict[str, Any]:
    """What the classifier decides of a finding, and not how its claim was come by."""
    figures = finding.model_dump(mode="json", include=_COMPARED)
    if finding.details and other.details:  # The first version saved none.
        figures |= finding.model_dump(mode="json", include={"details"})
    if finding.principal or other.principal:
        figures |= finding.model_dump(mode="json", include={"principal"})
    # Only as many parts are measured alone as there is time for.
    unmeasured = {p.label for p in (*finding.parts, *other.parts) if p.effect is None}
    parts = sorted(finding.parts, key=lambda p: (str(p.row_id), p.label, p.start or 0))
    figures["part"] = [
        part.model_dump(mode="json", exclude={"effect"} if part.label in unmeasured else None)
        for part in parts
    ]
    figures["member"] = [*map(_figures, finding.members, other.members)]
    figures["story"] = finding.story and " ".join(finding.story.text.split())
    return figures
