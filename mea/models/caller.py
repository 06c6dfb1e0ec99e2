"""Calling a user's model so that it behaves alike on every call and every thread."""

import sys
from contextlib import nullcontext
from typing import Any

from mea.errors import MeaError, cause
from mea.models.base import Call, ModelFailed


class Caller:
    """Keeps scikit-learn's settings as they are now, since they hold for one thread only."""

    def __init__(self) -> None:
        sklearn = sys.modules.get("sklearn")
        self._settings = sklearn.get_config() if sklearn else None

    def __call__(self, call: Call, inputs: Any) -> Any:
        settings = self._settings
        context = sys.modules["sklearn"].config_context(**settings) if settings else nullcontext()
        try:
            with context:
                return call(_copied(inputs))
        except MeaError:
            raise
        except Exception as error:
            raise ModelFailed(
                "The model raised an error. It must accept inputs with parts hidden: any mix of "
                "the columns' values, or texts with words left out.",
                private=cause(error),
            ) from error


def _copied(inputs: Any) -> Any:
    """A step may edit its input in place, be it a frame, an array or a picture."""
    if isinstance(inputs, list):
        return [_copied(each) for each in inputs]
    return inputs.copy() if hasattr(inputs, "copy") else inputs
