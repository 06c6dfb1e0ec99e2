import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mea.backbones.protocol import BackboneFailed, choices, form, nullable, prose, validated
from mea.backbones.schemas import fitted, safe_keys, with_keys


@given(st.lists(st.text("a\"' \\\n_", max_size=3), min_size=1, unique=True))
def test_keys_need_no_escape_and_lead_back_to_their_options(options):
    schema = form(parts=nullable(choices(options, len(options))), note=prose(9))
    keys = safe_keys(schema)
    offered = with_keys(schema, keys)["properties"]["parts"]["anyOf"][0]["items"]["enum"]
    assert "\\" not in json.dumps(offered)
    reply = fitted({"parts": offered, "note": offered[0]}, schema, keys)
    assert reply == {"parts": options, "note": offered[0]}


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Debt is 0.25. It is high.", "Debt is 0.25."),
        ("The debt is 52,000.50 in all.", "The debt is"),
        ("The debt is 1234 in all.", "The debt is 1234"),
        ("It fits exactly.", "It fits exactly."),
        ("负债很高。收入是每年五万二千元整并且还在增长。", "负债很高。"),
    ],
)
def test_prose_is_cut_after_a_sentence_or_a_word(text, kept):
    assert fitted([text], {"items": nullable(prose(16))}, {}) == [kept]


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ("debt ratio", {"enum": ["debt"], "maxLength": 4}),
        (12345, {"type": "integer", "maximum": 999}),
        ("12345", prose(3)),
        ([], choices("ab", 2)),
    ],
)
def test_options_and_numbers_are_never_cut_to_fit(value, field):
    with pytest.raises(BackboneFailed, match="schema"):
        validated(fitted(value, field, {}), field)
