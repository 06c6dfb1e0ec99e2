"""The rule-based extractor: what a narrative claims, found without a language model.

It reads English. What it cannot make out becomes a doubt, never a pass.
"""

from mea.agents.narrative.extractor.reading import Reading, true_sentences

__all__ = ["Reading", "true_sentences"]
