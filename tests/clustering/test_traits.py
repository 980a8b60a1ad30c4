"""What the terminal and the picture say about each cluster."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from epsilean.clustering.clusters import ClusterRelease
from epsilean.clustering.features import read_space
from epsilean.clustering.plot import _font, plot_clusters
from epsilean.clustering.traits import number_texts, traits_of
from epsilean.terminal.clusters import say_clusters

QUESTION = "Which of the following best describes your employment last week"
ALIKE = {f"same{j}": {"min": 0, "max": 1} for j in range(200)}
COLUMNS = {
    QUESTION: {"values": [1, 2, 3], "labels": ["Full time", "Part time", "None\x1b"]},
    "hired": {"min": "1970-01-01", "max": "1970-04-11"},
}
SPACE = read_space(None, schema=ALIKE | COLUMNS)
CENTERS = np.hstack([np.full((2, 200), 0.5), [[1, 0, 0, 10], [0, 0.9, 0.1, 50]]])
SIZES = np.array([25, 75])


def told(space, centers, sizes):
    def text(trait):
        return f"{trait.name} {trait.value}" + (trait.overall and f" (overall {trait.overall})")

    return [list(map(text, traits)) for traits in traits_of(space, centers, np.array(sizes))]


def plot(centers=CENTERS, sizes=SIZES, bar=5, private=True):
    receipt = {"parameters": {}, "private": private}
    return plot_clusters(ClusterRelease(SPACE, centers, sizes, bar, receipt))


@pytest.fixture
def drawn(monkeypatch):
    """The texts that plots have been given to draw."""
    texts = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda _, at, text, *rest: texts.append(text))
    return texts


def test_a_cluster_is_told_by_the_columns_that_differ_however_late_they_come():
    assert told(SPACE, CENTERS, SIZES) == [
        [f"{QUESTION}: Full time 100% (overall 25%)", "hired 1970-01-11 (overall 1970-02-10)"],
        [f"{QUESTION}: Part time 90% (overall 68%)", "hired 1970-02-20 (overall 1970-02-10)"],
    ]


def test_a_weight_decides_which_column_comes_first():
    space = read_space(None, schema=COLUMNS | {"hired": {**COLUMNS["hired"], "weight": 10}})
    assert told(space, CENTERS[:, 200:], SIZES)[0][0].startswith("hired")


def test_a_lone_cluster_of_no_size_is_told_by_its_values():
    space = read_space(None, schema=COLUMNS)
    assert told(space, CENTERS[1:, 200:], [0])[0][0].endswith("Part time 90% (overall 90%)")


@pytest.mark.parametrize(
    ("bounds", "values", "texts"),
    [
        ((0, 1), [0.00008, 0.984], ["0.00", "0.98"]),
        ((-1, 1), [-0.0001, 0.9], ["0.00", "0.90"]),
        ((51, 52), [51.4812, 51.5237], ["51.4812", "51.5237"]),
        ((0, 99_999), [86.2, 4036.4], ["86", "4,036"]),
        ((0, 1e12), [1.234e10, 5.678e11], ["1.2e+10", "5.7e+11"]),
        ((0, 1e-9), [1.234e-10, 5.678e-10], ["1.23e-10", "5.68e-10"]),
        ((-1e100, 1e100), [0, 0], ["0.00", "0.00"]),
    ],
)
def test_centres_are_written_with_the_digits_that_tell_them_apart(bounds, values, texts):
    [steps] = read_space(None, bounds={"x": bounds}).lattice.steps
    assert number_texts(np.array(values, float), np.array(values, float), steps) == texts


def test_a_long_name_keeps_its_label_on_the_terminal_and_in_the_plot(capsys, drawn):
    say_clusters(ClusterRelease(SPACE, CENTERS, SIZES, 5, {"parameters": {}}))
    shown = capsys.readouterr().out
    assert ": Part time" in shown
    assert QUESTION not in shown
    plot()
    assert {"Full time", "Part time", "75 ± 5"} <= set(drawn)
    assert any(text.startswith("Which") and text.endswith("…") for text in drawn)


def test_a_column_that_a_cluster_lacks_has_no_number_and_no_say_in_the_average(drawn):
    centers = CENTERS.copy()
    centers[0, -1] = np.nan
    first, second = told(SPACE, centers, SIZES)
    assert (first[1:], second[1:]) == (["hired mostly missing"], [])
    plot(centers)
    assert "mostly missing" in drawn
    assert told(SPACE, centers * np.nan, SIZES)[0][0] == "same0 mostly missing"


@pytest.mark.parametrize("private", [False, True])
def test_only_a_seeded_plot_says_that_it_is_not_private(drawn, private):
    plot(bar=None, private=private)
    assert ("Seeded: NOT private" in drawn) != private


def test_the_font_is_named_by_a_string_as_pillow_10_1_needs(monkeypatch):
    monkeypatch.setattr(ImageFont, "truetype", lambda font, size: font)
    assert type(_font.__wrapped__(15, False)) is str


def test_many_clusters_make_a_picture_of_the_largest(drawn):
    centers, sizes = np.repeat(CENTERS, 50, axis=0), np.arange(100)
    assert Image.open(BytesIO(plot(centers, sizes))).height < 3000
    assert [text for text in drawn if "Cluster" in text] == [f"Cluster {j}" for j in range(70, 100)]
