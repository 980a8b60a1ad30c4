from fractions import Fraction
from pathlib import Path

import pytest

from epsilean.errors import InputError
from epsilean.evaluation.experiment.config import check_cohort, read_settings
from epsilean.evaluation.experiment.schedule import run_epsilon
from epsilean.evaluation.experiment.settings import KEYS, Settings


@pytest.fixture
def read(tmp_path):
    def read(content, **flags):
        path = tmp_path / "run.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_settings(path, flags)

    return read


def test_all_53_keys_can_be_written_out_at_their_defaults(read):
    lines = [f"{name}: {key.default}" for name, key in KEYS.items()] + ["args_config: null"]
    settings, warnings = read("\n".join(lines))
    assert len(lines) == 53
    assert settings == Settings()
    idle = [warning.split()[0] for warning in warnings]
    assert idle == ["fedlloyds_cohort_size", "center_init_send_sums_and_counts"]


@pytest.mark.parametrize(
    ("name", "epsilon"),
    [
        ("gaussians_data_privacy", 3.263),
        ("gaussians_client_privacy", 2.652),
        ("folktables", 3.263),
        ("stackoverflow", 2.652),
    ],
)
def test_each_shipped_config_has_the_documented_epsilon(name, epsilon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings, warnings = read_settings(Path("configs", f"{name}.yaml"), {})
    assert warnings == []
    assert epsilon - 0.001 < run_epsilon(settings) <= epsilon


PLAIN = "K: 3\ndataset: folktables\noverall_target_delta: 1e-5\ndatapoint_privacy: True\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        f"# Zoë’s run\n{PLAIN}".encode("cp1252"),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "\xa0"),
        PLAIN.replace("folktables", "“Folktables”  # census").replace("True", "yes"),
        f"---\n{PLAIN}---\n".replace("3", "'3.0'"),
        '{"K": 3, "dataset": "folktables", "overall_target_delta": 1E-5, "datapoint_privacy": 1}',
    ],
)
def test_yaml_is_read_as_people_save_it(read, content):
    expected = Settings(
        K=3, dataset="folktables", overall_target_delta=Fraction(1, 10**5), datapoint_privacy=True
    )
    assert read(content) == (expected, [])


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n"])
def test_an_empty_file_gives_the_defaults_and_says_so(read, content):
    settings, [warning] = read(content)
    assert (settings, "holds no setting" in warning) == (Settings(), True)


@pytest.mark.parametrize("nothing", ["None", "null", "~"])
def test_lloyds_can_be_switched_off_by_yaml_null(read, nothing):
    assert read(f"clustering_algorithm: {nothing}")[0].lloyd_iterations == 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("K: 2\nfedloyds_epsilon: 1", 'line 2: .* Did you mean "fedlloyds_epsilon"'),
        ("k: 2", 'Did you mean "K"'),
        ("zzzzzz: 2", "--help"),
        ("dataset: folktable", 'Did you mean "folktables"'),
        ("K: 2\nK: 3", "given twice"),
        ("K: 2.5", "line 1: K must be a whole number"),
        ("K:", "K must be a whole number"),
        ("K: [1, 2]", "one value"),
        ("privacy:\n  K: 2", "one value"),
        ("K=2", "such as: K: 10"),
        ("K: 2\n  dim: 3", "near line 2"),
        pytest.param("K: " + "[" * 600, "not valid YAML", id="deep nesting"),
        ("K: !!python/name:os.getcwd ''", "K must be a whole number"),
        ("weighting_epsilon: 0,5", "decimal point"),
        *(
            (f"weighting_epsilon: {x}", "from 1e-4")
            for x in ("0", "-1", "nan", "inf", "1e999999999")
        ),
        ("variance: 1e-999999999", "variance must be"),
        ("fedlloyds_epsilon_split: 1", "to 0.999"),
        ("fedlloyds_privacy: maybe", "true or false"),
        ("cohort_fraction: 0.5", "amplification by sampling"),
        ("datapoint_privacy: y\nweighting_clipping_bound: 0.5", "would not hide it"),
        (
            "initialization_algorithm: FederatedClusterInit\ncenter_init_send_sums_and_counts: t",
            "contradicts",
        ),
        ("samples_per_mixture_server: 0\nnum_uniform_server: 0", "server needs"),
        ("num_train_clients: 1e7", "the limit is"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


def test_a_cohort_that_leaves_clients_out_is_refused():
    check_cohort(Settings(), 2000)
    check_cohort(Settings(fedlloyds_cohort_size=2000), 2000)
    with pytest.raises(InputError, match="all 2000 clients"):
        check_cohort(Settings(fedlloyds_cohort_size=1999), 2000)


def test_a_setting_that_the_run_overrules_gets_a_warning(read):
    _, warnings = read(PLAIN + "args_config: other.yaml", dim="5", weighting_clipping_bound="9")
    idle = [warning.split()[0] for warning in warnings]
    assert idle == ["dim", "weighting_clipping_bound", "args_config"]
