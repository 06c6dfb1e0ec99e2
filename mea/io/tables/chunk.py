"""Some rows of a table that is too large to take whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Chunk:
    frame: pd.DataFrame
    places: NDArray[np.intp]
    """Where each stands in the whole table, counted from 0."""
    faults: Mapping[int, str] = field(default_factory=dict)
    """By place, why a row cannot be used. A cell that could not be read is left missing."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Any) -> "Chunk":
        places = self.places[chosen]
        faulty = places[np.isin(places, list(self.faults))].tolist()
        return Chunk(self.frame.iloc[chosen], places, {at: self.faults[at] for at in faulty})

    def __add__(self, other: "Chunk") -> "Chunk":
        frame, places = pd.concat([self.frame, other.frame]), np.append(self.places, other.places)
        return Chunk(frame, places, {**self.faults, **other.faults})

    @property
    def are_sound(self) -> NDArray[np.bool_]:
        return ~np.isin(self.places, list(self.faults))

    def with_faults(self, faults: Mapping[int, str]) -> "Chunk":
        return Chunk(self.frame, self.places, {**faults, **self.faults})
