"""The study "training": the loop as it is, against the same loop with nothing shared."""

from pathlib import Path

import pandas as pd
from accelerate import Accelerator

from mea.backbones import DEFAULT_LOCAL
from mea.backbones.weights import Weights
from mea.environment.episodes import Environment
from mea.environment.items import KINDS, UNTRAINED
from mea.environment.measuring import peak_gigabytes, table, timed
from mea.environment.suite import open_pair
from mea.models.network import best_device
from mea.results import Record
from mea.trainer.learner import Learner
from mea.trainer.policy import Policy
from mea.trainer.questions import Question, Schedule, find, questions_in
from mea.trainer.rollouts import Transitions
from mea.trainer.settings import Settings
from mea.trainer.tree import Tree
from mea.trainer.turn import Context

ITEMS = 4
"""Steps."""


class _Unmerged(Tree):
    def root(self, context: Context) -> int:
        return -id(context)


class _Unshared(Learner):
    """Each episode runs its own tools and reads its own prompts, in the same batches."""

    def transitions(self, question: Question, count: int) -> list[Transitions]:
        environment = Environment(question.dataset)
        return [Transitions(environment, question.item, self.policy) for _ in range(count)]


def run(folder: Path, items: int) -> str:
    settings, datasets = Settings(), {"adult-mlp": open_pair("adult-mlp", folder).dataset}
    found = find(datasets, [kind for kind in KINDS if kind not in UNTRAINED], items, "train")
    schedule, records = Schedule(questions_in(found, datasets), settings), list[Record]()
    for name, kind, tree in ("shared", Learner, Tree), ("unshared", _Unshared, _Unmerged):
        policy = Policy(Weights(DEFAULT_LOCAL, best_device()), settings, tree)
        learner = kind(policy, settings, Accelerator(cpu=best_device() == "cpu"))
        if not records:  # The tools' libraries are imported at their first use.
            learner.sample(schedule.batch(0), 0)
        episodes, seconds = 0, 0.0
        for step in range(items):
            groups, sampling = timed(learner.sample, schedule.batch(step), step)
            seconds += sampling + timed(learner.learn, groups)[1]
            episodes += sum(len(group.episodes) for group in groups)
        figures = {"episodes a second": episodes / seconds, "peak GB": peak_gigabytes()}
        records.append({"loop": name, "episodes": episodes, "seconds": seconds} | figures)
    return table(pd.DataFrame(records))
