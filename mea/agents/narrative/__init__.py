"""Narratives: the story of one prediction, refined until it is faithful to its table."""

from mea.agents.narrative.brief import Brief
from mea.agents.narrative.checking import check_narrative
from mea.agents.narrative.markdown import word_text
from mea.agents.narrative.telling import as_told, narrate, retell

__all__ = ["Brief", "as_told", "check_narrative", "narrate", "retell", "word_text"]
