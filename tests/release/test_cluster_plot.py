"""What the picture of a clustering, and the terminal, say about the centres."""

import numpy as np
import pytest
from matplotlib import rc_context

from epsilean.release.cluster_plot import center_texts, draw_clusters, plot_clusters
from epsilean.release.features import read_space

QUESTION = "Which of the following best describes your employment"
SPACE = read_space(None, schema={QUESTION: {"values": ["Full time", "Part time"]}})
RELEASED = (SPACE, np.eye(2), np.array([40, 60]), 5)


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
    space = read_space(None, bounds={"x": bounds})
    assert center_texts(space, np.array(values, float)[:, None], [0]) == [(t,) for t in texts]


def test_a_long_name_keeps_its_category():
    labels = draw_clusters(*RELEASED, private=True).axes[0].get_xticklabels()
    assert [label.get_text()[-10:] for label in labels] == ["=Full time", "=Part time"]
    assert all(len(label.get_text()) < len(QUESTION) for label in labels)


@pytest.mark.filterwarnings("error")
def test_a_long_name_leaves_room_for_a_single_cluster():
    space = read_space(None, bounds={"MEAN_WEEKLY_HOUSEHOLD_WAGE_" * 3: (0, 1)})
    assert plot_clusters(space, np.zeros((1, 1)), np.array([7]), 5, private=False)


def test_a_seeded_plot_says_that_it_is_not_private():
    assert "NOT private" in draw_clusters(*RELEASED, private=False).get_suptitle()
    assert not draw_clusters(*RELEASED, private=True).get_suptitle()


def test_the_users_style_does_not_change_the_file():
    with rc_context({"font.size": 30}):
        styled = plot_clusters(*RELEASED, private=True)
    assert styled == plot_clusters(*RELEASED, private=True)
