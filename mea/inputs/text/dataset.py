"""A classifier of texts, or of pairs of texts, and its data."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from mea.errors import MeaError, cause, some
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.text.case import Text
from mea.inputs.text.similarity import words_apart
from mea.inputs.text.tokenizing import Batch, as_strings, can_pad, tokenizing
from mea.models.adapters import adapt
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.hub import Pretrained
from mea.models.schema import find_column, schema_of
from mea.models.trial import Unstable
from mea.request import Request

_SAMPLE = 64
_PROBES = 32
_CHUNK = 16


class Texts(Dataset):
    input_kind = "text"
    noun, new_noun = "text", "this text"
    how_to_give = ", or paste a text in quotes"

    def __init__(
        self,
        model: Any,
        frame: pd.DataFrame,
        *,
        text_columns: str | Sequence[str] | None = None,
        tokenizer: Any = None,
        **shared: Any,
    ) -> None:
        super().__init__(frame, **shared)
        given = [text_columns] if isinstance(text_columns, str) else text_columns
        self.input_columns = [find_column(c, self.frame.columns) for c in given or [self._guess()]]
        if len(self.input_columns) > 2:
            raise MeaError("text_columns takes one column, or two for a model of pairs.")
        if others := set(schema_of(model).columns or ()) - set(self.input_columns):
            raise MeaError(
                f"The model also takes {some(sorted(others))}. Leave text_columns out, and it is "
                "explained column by column."
            )
        adapter = self.output_choice.of(adapt(model))
        self.tokenize: Callable[[Batch], Any] | None = None
        self.mask_token: str | None = None
        if tokenizer is not None:
            tokens = (getattr(tokenizer, name, None) for name in ("mask_token", "unk_token"))
            self.mask_token = next(filter(None, tokens), None)
        sample = self.shuffled[:_SAMPLE]
        if not (network := adapter.network):
            self._connect([(adapter, as_strings), (adapter, self._as_frame)], sample)
            return
        if tokenizer is None:
            raise MeaError("A torch module cannot read text without its tokenizer. Pass it.")
        settings = model.settings if isinstance(model, Pretrained) else {}
        self.tokenize = network.encode = tokenizing(tokenizer, network.module, settings)
        network.chunk = _CHUNK if can_pad(tokenizer, network.module) else 1
        try:
            self._connect([(adapter, list)], sample)
        except Unstable:  # It may read its padding, and a text that is run alone has none.
            network.chunk = 1
            self._connect([(adapter, list)], sample)

    def inputs(self, positions: Positions) -> Batch:
        return self.inputs_of(self.frame.iloc[positions])

    def inputs_of(self, rows: pd.DataFrame) -> Batch:
        longest, texts = (
            self.limits.text_characters,
            rows[self.input_columns].fillna("").astype(str),
        )
        return [tuple(text[:longest] for text in row) for row in texts.to_numpy()]

    def case(self, position: int, budget: Budget) -> Text:
        texts = self.frame.iloc[[position]][self.input_columns].fillna("").astype(str)
        return self.pasted(tuple(texts.iloc[0]), budget, position)

    def new_case(self, request: Request, budget: Budget, upload: Any = None) -> Text | None:
        return self.pasted(request.texts, budget) if request.texts else None

    @property
    def text_columns(self) -> list[str]:
        return self.input_columns

    def probes(self) -> Batch:
        return self.inputs(self.shuffled[:_PROBES])

    def pasted(self, texts: Sequence[str], budget: Budget, position: int | None = None) -> Text:
        if len(texts) != len(self.input_columns):
            raise MeaError(
                f"This model reads {some(self.input_columns)}. Give one text for each, in quotes."
            )
        self.limits.enforce("text_characters", sum(map(len, texts)), "The text has {} characters")
        if not "".join(texts).strip():
            raise MeaError("The text is empty, so there is nothing in it to ask about.")
        return Text(self, tuple(texts), budget, position)

    def distances(self, position: int, others: Positions) -> Floats:
        return words_apart([" ".join(row) for row in self.inputs(np.append(position, others))])

    @cached_property
    def usual_length(self) -> float:
        """In characters, of the texts on which the model was timed."""
        lengths = [sum(map(len, row)) for row in self.inputs(self.shuffled[:8])]
        return max(1.0, sum(lengths) / len(lengths))

    def _guess(self) -> Any:
        rest = self.frame.drop(columns=list({self.target, self.id_column} - {None})).head(200)
        words = {
            name: column.str.len().mean()
            for name, column in rest.items()
            if is_string_dtype(column.dropna())
        }
        wordy = [name for name, length in words.items() if length > max(words.values()) / 2.5]
        if len(wordy) != 1:
            raise MeaError(f"Name the texts with text_columns. The data has {some(self.frame)}.")
        return wordy[0]

    def _as_frame(self, batch: Batch) -> pd.DataFrame:
        return pd.DataFrame(batch, columns=self.input_columns)

    def _misfit(self, error: BaseException) -> str:
        given = "strings" if len(self.input_columns) == 1 else "pairs of strings"
        return (
            f"The model failed on these texts ({cause(error)}). It should take a list of {given}, "
            "of any length, and return one result for each."
        )
