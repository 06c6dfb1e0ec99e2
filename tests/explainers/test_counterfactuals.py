import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit

import mea
from mea.explainers.counterfactuals.rows import RowCounterfactuals
from mea.metrics import faithfulness
from tests.known import (
    agent,
    case_of,
    covers,
    loans,
    photo_folder,
    redness,
    reviewer,
    risk,
    sentiment,
    why,
)


def options(asked, row=12):
    return why(asked, row, "flip").options


@pytest.mark.parametrize("threshold", [None, 0.8])
def test_each_option_flips_as_shown_and_goes_no_further_than_it_must(threshold):
    row, cut_off = loans().loc[[12]], threshold or 0.5
    answer = agent(threshold=threshold).explain("flip", rows=[12])
    found = answer.findings[0].options
    assert len({frozenset(option) for option in found}) == len(found) >= (2 if threshold else 1)
    for option in found:
        assert risk(row.assign(**option))[0] < cut_off
        for name, value in option.items():
            assert str(value) in answer.text
            nearer = value + 0.15 * (row[name].iloc[0] - value)
            assert len(option) > 1 or risk(row.assign(**{name: nearer}))[0] > cut_off


def test_limits_are_enforced():
    assert all("debt" not in option for option in options(agent(frozen=["debt"])))
    assert all("debt" not in option for option in options(agent(directions={"debt": "increase"})))
    bounded = options(agent(ranges={"debt": (22, 40), "income": (0, 65)}))
    assert bounded[0].keys() == {"debt", "income"}
    assert bounded[0]["debt"] >= 22
    assert bounded[0]["income"] in range(66)


def test_where_nothing_allowed_works_it_says_so():
    answer = agent(frozen=["debt", "income"]).explain("flip", rows=[12])
    assert (answer.findings[0].options, answer.findings[0].check.score) == ([], 0)
    assert answer.findings[0].check.verdict == "not found"


def test_categories_dummies_and_dates_keep_their_form():
    data = loans().assign(city="Hull", since=pd.date_range("2020-01-01", periods=400))
    data.loc[:9, "city"] = "York"
    assert options(agent(lambda rows: rows.city == "Hull", data)) == [{"city": "York"}]
    assert options(agent(lambda rows: rows.since < "2020-03-01", data)) == [{"since": "2020-03-01"}]
    dummies = options(agent(lambda rows: rows.city_Hull, pd.get_dummies(data)))
    assert dummies == [{"city_Hull": False, "city_York": True}]


def test_with_several_classes_it_aims_at_the_one_named():
    def bands(rows):
        return np.digitize(rows.debt, [15, 22])

    asked = agent(bands, class_names={0: "low", 1: "middle", 2: "high"})
    assert asked.explain("flip", rows=[12], against="low").findings[0].options == [{"debt": 14.9}]


def test_a_columns_maximum_scores_far_below_the_change_that_is_needed():
    data = loans().assign(gain=np.arange(400) ** 2 * (np.arange(400) % 2))
    search = RowCounterfactuals(case_of(agent(lambda rows: expit(3 - rows.gain / 1000), data)))
    part = len(search.case.parts) - 1
    extreme = search.claim(
        [search.moves.counterfactual(((part, len(search.case.table.value_grid(part).values) - 1),))]
    )
    needed = search.check((part,))
    assert extreme.check.paper_score > needed.check.paper_score
    assert extreme.check.score < 0.15 < 0.9 < needed.check.score
    assert search.case.table.value_grid(part).values.gain.between(0, data.gain.max()).all()


def test_the_score_of_a_flip():
    assert faithfulness.flip(True, [0.1]) == pytest.approx(0.91)
    assert faithfulness.flip(True, [0.1, 0.1]) == pytest.approx(0.91 * 0.8)
    assert faithfulness.flip(True, [999_999_999 / 99_999]) == faithfulness.flip(True, [np.nan]) == 0
    assert faithfulness.flip(False, [0.1]) == 0


def test_a_text_is_flipped_by_deleting_or_replacing_a_word():
    finding = why(reviewer(), 0, "flip")
    edits = [(edit.part.text, edit.to) for outcome in finding.outcomes for edit in outcome.edits]
    assert ("awful", None) in edits
    assert any(to for _, to in edits)
    assert all(sentiment([option["text"]])[0] > 0.5 for option in finding.options)


def test_a_picture_is_flipped_by_the_users_inpainter(tmp_path):
    def paint(image, mask):
        painted.append(mask.getbbox())
        return Image.new("RGB", image.size, "blue")

    painted = []
    finding = why(
        mea.Agent(redness, photo_folder(tmp_path), inpainter=paint, llm="none"), 4, "flip"
    )
    assert finding.outcomes[0].predicted == "plain"
    assert tuple(box := finding.options[0]["box"]) in painted
    assert covers(box, 44, 8) >= 0.5
    assert (box[2] - box[0]) * (box[3] - box[1]) < 64 * 48 / 8


@pytest.mark.slow
def test_a_diffusers_pipeline_can_be_the_inpainter(tmp_path):
    import diffusers
    import transformers

    blocks = {"block_out_channels": (8,), "norm_num_groups": 4, "layers_per_block": 1}
    text = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    vocabulary = {"<|startoftext|>": 0, "<|endoftext|>": 1}
    diffusers.StableDiffusionInpaintPipeline(
        vae=diffusers.AutoencoderKL(**blocks),
        text_encoder=transformers.CLIPTextModel(transformers.CLIPTextConfig(vocab_size=2, **text)),
        tokenizer=transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=4),
        unet=diffusers.UNet2DConditionModel(
            sample_size=8,
            in_channels=9,
            cross_attention_dim=8,
            down_block_types=("DownBlock2D",),
            up_block_types=("UpBlock2D",),
            **blocks,
        ),
        scheduler=diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(tmp_path / "painter")
    (folder := tmp_path / "photos").mkdir()
    asked = mea.Agent(
        redness, photo_folder(folder), inpainter=str(tmp_path / "painter"), llm="none"
    )
    finding = asked.explain("change_effect", rows=[4], box=(0.5, 0, 1, 0.5)).findings[0]
    assert (finding.original.predicted, finding.predicted) == ("square", "plain")
