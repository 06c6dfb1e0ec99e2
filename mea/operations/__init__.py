"""What can be asked. A new operation is a function, a line here, and its wording."""

from collections.abc import Callable
from dataclasses import dataclass

from mea.operations import groups, one_input, several_inputs
from mea.operations.job import Job
from mea.operations.starters import examples
from mea.results import Finding


@dataclass(frozen=True)
class Operation:
    """How it is answered for inputs that are named, and for a group of rows. One may serve both."""

    named: Callable[[Job], list[Finding]] | None = None
    group: Callable[[Job], Finding] | None = None

    def __call__(self, job: Job) -> list[Finding]:
        if self.named and (job.names_an_input or not self.group):
            return self.named(job)
        assert self.group is not None
        return [self.group(job)]


def _help(job: Job) -> Finding:
    return Finding(kind="help", table=[{"question": text} for text in examples(job.dataset)])


OPERATIONS = {
    "most_responsible": Operation(one_input.explain, groups.reasons),
    "least_responsible": Operation(one_input.explain, groups.importance),
    "distinctive": Operation(one_input.explain, groups.reasons),
    "contrast": Operation(several_inputs.contrast),
    "mask_effect": Operation(one_input.mask_effect, groups.importance),
    "flip": Operation(one_input.flip, groups.flip),
    "change_effect": Operation(one_input.change_effect, groups.predict),
    "misleading": Operation(several_inputs.misleading),
    "shared_mistake": Operation(several_inputs.shared_mistake),
    "similar_but_different": Operation(several_inputs.similar_but_different),
    "concept": Operation(one_input.concept),
    "narrative": Operation(one_input.narrative),
    "predict": Operation(one_input.predict, groups.predict),
    "importance": Operation(group=groups.importance),
    "interactions": Operation(group=groups.interactions),
    "sweep": Operation(group=groups.sweep),
    "score": Operation(group=groups.score),
    "mistakes": Operation(group=groups.mistakes),
    "mistake_patterns": Operation(group=groups.mistake_patterns),
    "labels": Operation(group=groups.labels),
    "count": Operation(group=groups.count),
    "show": Operation(group=groups.show),
    "ranking": Operation(group=groups.ranking),
    "statistic": Operation(group=groups.statistic),
    "describe": Operation(group=groups.describe),
    "help": Operation(group=_help),
}
