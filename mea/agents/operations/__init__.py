"""What can be asked. A new operation is a function, a line here, and its wording."""

from collections.abc import Callable

from mea.agents.operations import one_input, several_inputs
from mea.agents.operations.job import Job
from mea.agents.starters import examples
from mea.results import Finding


def _help(job: Job) -> list[Finding]:
    return [Finding(kind="help", table=[{"question": text} for text in examples(job.dataset)])]


OPERATIONS: dict[str, Callable[[Job], list[Finding]]] = {
    "most_responsible": one_input.explain,
    "least_responsible": one_input.explain,
    "distinctive": one_input.explain,
    "contrast": several_inputs.contrast,
    "mask_effect": one_input.mask_effect,
    "flip": one_input.flip,
    "change_effect": one_input.change_effect,
    "misleading": several_inputs.misleading,
    "shared_mistake": several_inputs.shared_mistake,
    "similar_but_different": several_inputs.similar_but_different,
    "concept": one_input.concept,
    "predict": one_input.predict,
    "help": _help,
}
