import json
import os
import re
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epsilean import InputError, verify
from epsilean.release.wording import describe_guarantee
from epsilean.verification import certificate, receipts
from epsilean.verification.receipts import read_receipt

from support.commands import run
from support.receipts import edit, put, release

PERSONS = {"unit": "person", "person": "id"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A receipt that has every field, and every kind of noise."""
    path = release(tmp_path_factory.mktemp("release"), "net", epsilon=1)
    document = json.loads(path.read_text())
    document["ledger"] = {"id": "a", "entry": "b", "charge": "1/8"}
    common = {"kind": "cluster_counts", "bound": "1", "cost": "1", "theorem": "any"}
    common |= {"clipped": "l1", "by_position": False, "marginals": [["a"]]}
    document["federation"] = {"sites": 3, "colluders": 1, "honest": 2, "signed": None}
    document["queries"] += [common | {"scale": "1"}, common | {"sigma_squared": "1/2"}]
    return json.dumps(document)


@pytest.fixture
def path(original, tmp_path):
    (tmp_path / "receipt.json").write_text(original)
    return tmp_path / "receipt.json"


def test_the_model_reads_every_field_that_a_release_writes(path):
    read = json.loads(json.dumps(asdict(read_receipt(path).fields), default=str))
    written = json.loads(path.read_text())
    for ours, theirs in zip(read.pop("queries"), written.pop("queries"), strict=True):
        assert theirs.items() <= (ours | {"bound": str(ours["bound"])}).items()
    assert read == written


def coprime_costs(queries):
    return [queries[0] | {"cost": f"1/{10**900 + n}"} for n in range(10)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (put("version", to=4), "Upgrade epsilean"),
        (put("version", to=1), 'the receipt has no field "curator"'),
        (lambda document: document.pop("row_count_used"), 'has no "row_count_used"'),
        (lambda document: document["queries"][1].pop("clipped"), 'query 2 has no "clipped"'),
        (put("queries", 0, "rate", to=None), "the rate of query 1 must be a string"),
        (put("queries", 0, "by_position", to=0), "must be true or false"),
        (put("curator", to="oracle"), "curator must be 'python'"),
        (put("federation", "sites", to="3"), "sites must be a whole number"),
        (put("version", to=True), "version must be a whole number"),
        (put("format", to="other"), "not an epsilean receipt"),
        (put("private", to="true"), "private must be true or false"),
        (put("method", to="magic"), "not one of federated, lloyd"),
        (put("schema", to=None), "schema must be an object"),
        (lambda document: document.pop("unspent"), 'has no "unspent"'),
        (put("guarantee", "epsilom", to="1"), 'Did you mean "epsilon"'),
        (put("guarantee", "rho", to=0.125), "rho must be a string"),
        (put("guarantee", "rho", to="1/0"), "rho must be a string"),
        (put("guarantee", "rho", to="1e999999999"), "rho must be a string"),
        (put("guarantee", "rho", to="1\n#exit"), "rho must be a string"),
        (put("guarantee", "rho", to="\N{ARABIC-INDIC DIGIT ONE}"), "rho must be a string"),
        (put("guarantee", "rho", to="9" * 400), "must be at most 1e+30"),
        (put("guarantee", "delta", to=None), "delta must be a string"),
        (put("guarantee", "delta", to="1"), "delta below 1"),
        (put("guarantee", "delta", to="-" + "9" * 400), "delta below 1"),
        (put("guarantee", "unit", to="household"), "unit must be"),
        (put("guarantee", "unit", to="person"), "must name an ID column exactly when"),
        (put("guarantee", "person", to="id"), "must name an ID column exactly when"),
        (put("guarantee", to=lambda old: old | PERSONS), "of a person must be add-remove"),
        (put("version", to=2), 'in version 2, the guarantee has no field "person"'),
        (lambda document: document["guarantee"].pop("person"), 'the guarantee has no "person"'),
        (put("guarantee", "rows_per_person", to=True), "must be a whole number"),
        (put("guarantee", "rows_per_person", to=0), "must be a whole number"),
        (put("queries", 0, "kind", to="sorry"), "the kind of query 1"),
        (put("queries", 0, "bound", to="1/2"), "must be a whole number"),
        (put("queries", 0, "scale", to="1"), "exactly one of"),
        (put("queries", 1, "rate", to="1"), 'unknown field "rate"'),
        (put("queries", 0, "cost", to="1" * 1001), "limit of 1,000 digits"),
        (put("queries", to=lambda queries: queries * 334), "limit of 1,000"),
        (put("queries", to=coprime_costs), "limit of 4,000 digits"),
        (put("outputs", "../other.csv", to="0" * 64), "not the name of a file beside"),
        (put("outputs", "/other.csv", to="0" * 64), "not the name of a file beside"),
        (put("outputs", "synthetic.csv", to="abc"), "64 hexadecimal digits"),
    ],
)
def test_a_malformed_receipt_exits_2_and_names_its_cause(path, change, cause):
    result = run("verify", edit(path, change))
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"rho":', '"rho": "0", "rho":', 'the key "rho" appears twice'),
        ('"version": 3', '"version": NaN', "NaN is not a number"),
        ('"version": 3', '"version": ' + "1" * 5000, "not valid JSON"),
        ('"version": 3', '"version": ' + "[" * 100_000, "not valid JSON"),
        ("}]", "", "not valid JSON"),
    ],
    ids=["duplicate", "nan", "huge", "deep", "cut"],
)
def test_broken_json_is_refused(path, old, new, cause):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        verify(path)


def test_what_is_not_a_receipts_file_is_refused(path, monkeypatch):
    os.mkfifo(path.with_name("pipe"))
    monkeypatch.setattr(receipts, "MAX_TEXT_BYTES", 100)
    for given_path, cause in [
        (path, "larger than the limit"),
        (path.with_name("reciept.json"), 'Did you mean "receipt.json"'),
        (path.with_name("pipe"), "not a regular file"),
        ("a\0b", "Cannot read"),
        ({"format": "epsilean-receipt"}, "Save the release first"),
    ]:
        with pytest.raises(InputError, match=cause):
            verify(given_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_receipt_saved_by_an_editor_is_the_same_release(path, encoding):
    before = read_receipt(path)
    text = json.dumps(json.loads(path.read_text()), indent=1, sort_keys=True)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_receipt(path).release == before.release


def places(value, keys=()):
    children = value if isinstance(value, dict) else {}
    children = dict(enumerate(value)) if isinstance(value, list) else children
    for key, child in children.items():
        yield (*keys, key)
        if key not in ("parameters", "schema"):
            yield from places(child, (*keys, key))


NUMBERS = st.fractions().map(str) | st.integers(1, 990).flatmap(
    lambda digits: st.sampled_from(["9" * digits, "-" + "9" * digits, "1/" + "9" * digits])
)
VALUES = NUMBERS | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def use(path):
    """Do all that `verify` does with a receipt's numbers before and after Lean."""
    with suppress(InputError):
        receipt = read_receipt(path)
        numbers = certificate.render(receipt).split("Receipt where")[1].split("/--")[0]
        assert re.fullmatch(r"[A-Za-z0-9\s.,:=()\[\]⟨⟩-]*", numbers)
        describe_guarantee(receipt.guarantee)


@pytest.mark.slow
@settings(max_examples=10 * settings().max_examples)
@given(data=st.data())
def test_any_value_in_any_field_raises_only_input_error(original, tmp_path_factory, data):
    document = json.loads(original)
    keys = data.draw(st.sampled_from(list(places(document))))
    put(*keys, to=data.draw(VALUES))(document)
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps(document))
    use(path)


@given(data=st.data(), noise=st.binary(max_size=8), cut=st.integers(0, 8))
def test_any_damage_to_the_bytes_raises_only_input_error(
    original, tmp_path_factory, data, noise, cut
):
    raw, start = original.encode(), data.draw(st.integers(0, len(original)))
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_bytes(raw[:start] + noise + raw[start + cut :])
    use(path)
