import io

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn

import mea
from mea.demos import photos
from mea.explainers.tools import TOOLS, ToolFailed, usable_tools
from mea.inputs.image.grid import Grid
from mea.io.pictures import open_photo
from mea.operations.answering import illustrations
from mea.operations.examples import examples
from tests.conftest import downloaded
from tests.known import case_of, covers, photo, photo_folder, redness, why

IMAGE_TOOLS = [
    "grad_cam",
    "sensitivity",
    "shap",
    "lime",
    "integrated_gradients",
    "smoothgrad",
    "guided_backprop",
]


def detector():
    """A network that counts red pixels."""
    relu = nn.ReLU(inplace=True)
    model = nn.Sequential(
        nn.Conv2d(3, 1, 1),
        relu,
        nn.AvgPool2d(2),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(1, 2),
    )
    weights = [[[[[2.0]], [[-1]], [[-1]]]], [-1.0], [[0.0], [100]], [0.0, -3]]
    for parameter, values in zip(model.parameters(), weights, strict=True):
        parameter.data = torch.tensor(values)
    return model


def cropped(image):
    """The right 48 by 48 pixels, mirrored and halved."""
    small = image.crop((16, 0, 64, 48)).transpose(Image.Transpose.FLIP_LEFT_RIGHT).resize((24, 24))
    return torch.tensor(np.asarray(small)).permute(2, 0, 1) / 255


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.fixture
def asked(tmp_path):
    return mea.Agent(redness, photo_folder(tmp_path), llm="none")


def test_a_function_on_a_folder(asked):
    finding = why(asked, 4)
    left, top, right, bottom = box = finding.parts[0].box
    assert (finding.predicted, finding.check.verdict) == ("square", "confirmed")
    assert covers(box, 44, 8) == 1
    assert (right - left) * (bottom - top) <= 64 * 48 / 4
    greyed = photo(44)
    greyed.paste((128, 128, 128), box)
    assert finding.check.after == pytest.approx(redness([greyed])[0])


def test_paths_in_a_table_are_relative_to_it(tmp_path):
    pd.DataFrame({"file": ["square/4.png", "plain/0.png"]}).to_csv(photo_folder(tmp_path) / "x.csv")
    assert (
        why(mea.Agent(redness, tmp_path / "x.csv", image_column="file", llm="none"), 0).predicted
        == "1"
    )


@pytest.mark.parametrize("name", IMAGE_TOOLS)
def test_every_tool_lands_on_the_picture_through_a_crop_and_a_mirror(tmp_path, name):
    model = detector()
    case = case_of(mea.Agent(model, photo_folder(tmp_path), preprocess=cropped, llm="none"), 4)
    row, column = divmod(int(TOOLS[name].run(case).weights.argmax()), 16)
    assert (
        (32 if name in IMAGE_TOOLS[1:4] else 44) <= column * 4 < 56
    )  # those hide 16 pixels at once
    assert row * 3 < 24
    assert not any(layer._forward_hooks or layer._backward_hooks for layer in model.modules())


@pytest.mark.slow
def test_hooks_and_modes_are_restored_after_an_error(tmp_path):
    model = detector()
    case = case_of(mea.Agent(model, photo_folder(tmp_path), llm="none"), 4)
    assert case.gradients
    model[-1].forward = lambda hidden: hidden @ torch.zeros(5, 5)
    for name in ("grad_cam", "guided_backprop"):
        with pytest.raises(ToolFailed):
            TOOLS[name].run(case)
    assert not any(
        m._forward_hooks or m._forward_pre_hooks or m._backward_hooks for m in model.modules()
    )
    assert all(layer.training for layer in model.modules())
    assert all(weights.requires_grad and weights.grad is None for weights in model.parameters())


@pytest.mark.slow
def test_a_constant_map_is_a_failed_tool(tmp_path):
    finding = why(mea.Agent(detector(), photo_folder(tmp_path), llm="none"), 0)
    assert finding.tools == ["sensitivity"]
    assert "constant" in finding.notes[0]


@pytest.mark.slow
def test_a_vision_transformer_is_not_offered_grad_cam(tmp_path):
    import transformers

    torch.manual_seed(0)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    model = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, **sizes))
    processor = transformers.AutoImageProcessor.from_pretrained(
        downloaded("microsoft/resnet-50"), size={"shortest_edge": 32}
    )
    asked = mea.Agent(model, photo_folder(tmp_path), preprocess=processor, llm="none")
    names = [tool.name for tool in usable_tools(case_of(asked, 4))]
    assert names == ["sensitivity", "shap", "lime", "integrated_gradients", "smoothgrad"]
    assert why(asked, 4).parts[0].box


def test_a_rotated_picture_is_read_as_it_is_shown(asked):
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = saved(photo(44).transpose(Image.Transpose.ROTATE_90), exif=exif)
    finding = asked.ask("", image=lying).findings[0]
    assert (finding.size, covers(finding.parts[0].box, 44, 8)) == ((64, 48), 1)


@pytest.mark.parametrize(
    ("image", "colour"),
    [
        (Image.new("L", (4, 4), 100), 100),
        (Image.new("I;16", (4, 4), 100 * 257), 100),
        (Image.new("RGBA", (4, 4), (9, 9, 9, 0)), 255),
        (Image.new("LA", (4, 4), (100, 255)), 100),
    ],
)
def test_any_kind_of_picture_becomes_rgb(image, colour):
    assert open_photo(saved(image), mea.Limits()).getpixel((0, 0)) == (colour,) * 3


@pytest.mark.slow
def test_a_network_of_one_channel_gets_grey(tmp_path):
    model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    assert why(mea.Agent(model, photo_folder(tmp_path), output="logit", llm="none"), 4).check


@pytest.mark.parametrize(
    ("upload", "message"),
    [
        (b"name,age\n", "could not be read"),
        (saved(photo(4))[:200], "could not be read"),
        (bytes(20_000_001), "limits.upload_bytes"),
        (saved(Image.new("1", (8000, 7000))), "limits.image_pixels"),
    ],
    ids=["text", "cut off", "too many bytes", "too many pixels"],
)
def test_a_bad_upload_gets_a_message_and_the_conversation_goes_on(asked, upload, message):
    chat = asked.conversation()
    assert message in chat.ask("Why?", image=upload).error
    assert chat.ask("", image=photo(4)).findings[0].predicted == "square"


@given(st.integers(1, 300), st.integers(1, 300), st.randoms())
def test_a_box_is_what_is_masked_and_is_within_a_quarter(width, height, random):
    grid = Grid(width, height)
    box = random.choice(grid.ranked(np.zeros(grid.rows * grid.columns)))
    left, top, right, bottom = grid.pixels(box)
    expected = np.zeros((height, width), dtype=bool)
    expected[top:bottom, left:right] = True
    assert (
        grid.covered(np.isin(range(grid.rows * grid.columns), grid.cells(box))) == expected
    ).all()
    assert expected.sum() <= max(1, width * height / 4)


@pytest.mark.slow
def test_the_photos_demo_runs_on_a_real_network():
    downloaded("microsoft/resnet-50")
    finding = why(mea.Agent(**photos(), llm="none"), 1)
    assert (finding.predicted, finding.tools) == ("espresso", ["grad_cam"])
    assert finding.check.after < finding.check.random


def test_no_answer_about_pictures_shows_a_path(tmp_path):
    files = sorted(photo_folder(tmp_path).glob("*/*.png"))
    data = pd.DataFrame({"file": map(str, files), "label": [file.parent.name for file in files]})
    agent = mea.Agent(redness, data, image_column="file", target="label", llm="none")
    asked = [choice.request for choice in examples(agent.dataset)]
    asked += [
        mea.Request(operations=["show"]),
        mea.Request(operations=["show"], row_ids=[0], features=["file"]),
        mea.Request(operations=["statistic"], features=["file"]),
        mea.Request(operations=["predict"], by="file"),
    ]
    for request in asked:
        assert str(tmp_path) not in agent.ask(request).model_dump_json()

    listed = agent.explain("show", top=6)
    (thumbnails,) = illustrations(listed, agent.dataset, None)
    assert ".png" not in listed.text and Image.open(io.BytesIO(thumbnails)).width <= 650

    files[0].unlink()
    with pytest.raises(mea.MeaError) as refused:
        agent.explain("most_responsible", rows=[0])
    assert refused.value.public == "There is no image '0.png'."
    assert str(files[0]) in str(refused.value)  # for the owner
