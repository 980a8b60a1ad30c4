"""Input that is ambiguous, or at odds with its schema, is refused with the line that settles it."""

import datetime
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from epsilean import FederatedKMeans, InputError, KMeans, Ledger
from epsilean.tables.schema import Schema, load_schema
from epsilean.vault.reading.copies import PUBLIC, require_no_copies, require_separate
from epsilean.vault.reading.table import column_names, open_table

PAY = {"min": 0, "max": 5000, "integer": True}
YEAR = {"min": "1970-01-01", "max": "1970-12-31"}
CODES = {"values": ["042", "4019"]}


def values(folder, cells, entry, delimiter="\t"):
    """Read some cells from a file and from memory, which must agree."""
    (folder / "t.csv").write_text("".join(f"{cell}{delimiter}1\n" for cell in ["x", *cells]))
    found = []
    for data in (folder / "t.csv", {"x": cells})[: 1 + (delimiter != ";")]:
        table = open_table(data, load_schema({"x": entry}), "add-remove")
        table.check()
        found.append(np.nan_to_num(next(table.values())[0], nan=-1).tolist())
    assert found[0] == found[-1]
    return found[0]


@pytest.mark.parametrize(
    ("cells", "entry", "expected"),
    [
        (["2.500", "2,500", "800"], PAY, [2500, 2500, 800]),
        (["2.000", "800.000"], PAY, [2, 800]),
        (["2.000", "2.500"], PAY | {"thousands": "."}, [2000, 2500]),
        (["2.500"], {"min": 0, "max": 5000}, [2.5]),
        (["042", "0042", "42", "4019.0"], CODES, [0, -1, 0, 1]),
        (["042", "0042", "42", "4019.0"], CODES | {"type": "text"}, [0, -1, -1, -1]),
        (["01", "2.0"], {"values": [1, 2]}, [0, 1]),
        ([str(10**18), str(10**18 + 1)], {"values": [10**18]}, [0, -1]),
        (["02/01/1970", "2/1/1970 9:30", "1970-01-03"], YEAR | {"format": "%m/%d/%Y"}, [31, 31, 2]),
        ([19700201], YEAR | {"format": "%Y%m%d"}, [31]),
        (["NA"] * 50 + ["oops"] * 3 + ["1"], PAY, [-1] * 53 + [1]),
    ],
)
def test_a_cell_has_the_only_meaning_that_fits(tmp_path, cells, entry, expected):
    assert values(tmp_path, cells, entry) == expected


def test_a_thousands_comma_is_read_in_a_file_with_semicolons(tmp_path):
    assert values(tmp_path, ["2,500", "800"], PAY, ";") == [2500, 800]


@pytest.mark.parametrize(
    ("cells", "entry", "remedy"),
    [
        (["2.500", "2.000"], PAY, 'thousands = "."'),
        (["2.000", "800"], PAY, 'thousands = "."'),
        (["2.500", "12.5"], PAY, 'decimal = "."'),
        (["1970-03-25"] * 99 + ["03/25/1970"] * 11, YEAR, 'Add format = "%m/%d/%Y" to'),
        (["1"] * 99 + ["12%"] * 11, PAY, "units = true"),
        (["1"] * 99 + ["refused"] * 11, PAY, 'missing = ["refused"]'),
        (["042"] * 99 + ["0042"] * 11, CODES, "Add it to values"),
        ([""] * 11, PAY, 'missing = [""]'),
    ],
)
def test_a_column_in_doubt_is_refused_with_its_remedy(tmp_path, cells, entry, remedy):
    with pytest.raises(InputError, match=re.escape(remedy)):
        values(tmp_path, cells, entry)


def test_an_unreadable_column_costs_nothing(tmp_path):
    ledger = Ledger.create(tmp_path / "budget.db", epsilon=4, delta=1e-6)
    frame = pd.DataFrame({"seen": [datetime.date(2021, 1, 5)] * 30})
    with pytest.raises(InputError, match="dates as bounds"):
        KMeans(1, bounds=(0, 99), ledger=ledger, epsilon=1, delta=1e-6).fit(frame)
    assert not ledger.entries()


def test_one_small_client_with_an_unreadable_column_is_refused():
    clients = [{"seen": ["1970-03-25"] * 1000}, {"seen": ["03/25/1970"] * 20}]
    with pytest.raises(InputError, match=r"Client 1: .* format ="):
        FederatedKMeans(1, schema={"seen": YEAR}, rho=1).fit(clients)


@pytest.mark.parametrize("children", [5, 48])
def test_a_few_breaks_of_a_rule_are_counted_and_many_are_refused(children):
    columns = {"age": PAY, "works": {"values": ["yes", "no"]}}
    schema = load_schema({**columns, "impossible": [{"age": {"below": 15}, "works": "yes"}]})
    rows = [[10, "yes"]] * children + [[40, "yes"]] * (1000 - children)
    table = open_table(rows, schema, "add-remove")
    assert table.check().messages() == []  # clustering ignores rules
    list(table.codes())
    assert f"obey it: {children}." in table.repairs.messages()[0]
    if children == 5:
        table.repairs.require_readable_columns()
    else:
        with pytest.raises(InputError, match=r"age is below 15.* \[\[impossible\]\]"):
            table.repairs.require_readable_columns()


def test_a_frames_labels_that_could_be_a_row_are_never_its_names():
    for labels in (["41.37", "88123"], ["F", 88123]):
        with pytest.raises(InputError, match="someone's data"):
            column_names(pd.DataFrame([[1, 2]], columns=labels))
    assert column_names(pd.DataFrame([[1, 2]], columns=[41, 88123])) == ("x0", "x1")


def test_whole_numbers_as_names_are_never_matched_in_the_wrong_order():
    frame = pd.DataFrame([[2, 1]], columns=[2021, 2020])
    years = Schema.from_bounds({2020: (0, 9), 2021: (0, 9)})
    assert open_table(frame, years, "add-remove").all_features().tolist() == [[1, 2]]
    with pytest.raises(InputError, match="out of order"):
        open_table(frame, Schema.from_bounds((0, 9), 2), "add-remove")
    with pytest.raises(InputError, match='no column "2020"'):
        open_table(frame.set_axis([2021, 2022], axis=1), years, "add-remove")


def random_rows(count, values, seed=0):
    return np.random.default_rng(seed).integers(values, size=(count, 3)).astype(np.int16)


ROWS = random_rows(5000, 1000)


@pytest.mark.parametrize(
    "copies",
    [[ROWS], [ROWS[::-1]], [ROWS[::-1], np.roll(ROWS, 1, axis=0)], [ROWS[700:725]], [ROWS[1:]]],
)
def test_rows_that_another_table_has_too_are_refused(copies):
    with pytest.raises(InputError, match="repeats the rows of"):
        require_no_copies("abcd", [random_rows(99, 1000, seed=1), ROWS, *copies])
    with pytest.raises(InputError, match="public data"):
        require_no_copies(["a", PUBLIC], [ROWS, copies[0]])


@pytest.mark.parametrize("values", [1, 2, 5, 17, 50])
def test_tables_that_are_alike_by_chance_are_not_refused(values):
    """At 17 values, a row recurs once in as many rows most often. The chance is below 1e-5."""
    sizes = [0, 1, 1, 25, 25, 60, 2500, 2500]
    tables = [random_rows(size, values, seed) for seed, size in enumerate(sizes)]
    require_no_copies("abcdefghi", [*tables, tables[1]])
    with pytest.raises(InputError, match="repeats"):
        require_no_copies("ab", [ROWS % 2, ROWS % 2])


def test_a_copied_file_or_one_frame_twice_is_refused_unread(tmp_path):
    frame = pd.DataFrame({"id": range(99), "sex": "F"})
    frame.to_csv(tmp_path / "north.csv")
    shutil.copy(tmp_path / "north.csv", tmp_path / "copy.csv")
    for clients in ([frame, frame], [tmp_path / "north.csv", tmp_path / "copy.csv"]):
        with pytest.raises(InputError, match="given twice"):
            require_separate(clients)
        with pytest.raises(InputError, match="public data"):
            require_separate(clients[:1], clients[1])


@pytest.mark.slow
def test_a_client_in_another_format_and_order_is_refused(tmp_path):
    frame = pd.DataFrame(ROWS[:300], columns=[*"abc"])
    frame[::-1].to_csv(tmp_path / "t.csv")
    model = FederatedKMeans(1, bounds=dict.fromkeys("abc", (0, 999)), rho=1)
    with pytest.raises(InputError, match="given twice"):
        model.fit([frame, tmp_path / "t.csv"])
    with pytest.raises(InputError, match="public data"):
        model.fit([frame], frame.sample(40, random_state=0))


def test_a_copied_part_is_refused_unless_chance_or_its_folder_explains_it(tmp_path):
    def size(**parts):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        for (name, frame), codec in zip(parts.items(), ["snappy", "gzip"], strict=True):
            (folder / name).mkdir(parents=True)
            frame.to_parquet(folder / name / "part.parquet", compression=codec)
        return open_table(folder, load_schema({"sex": {"values": ["F"]}}), "add-remove").size

    frame = pd.DataFrame({"sex": "F", "z": range(100)})
    with pytest.raises(InputError, match="count twice"):
        size(a=frame, b=frame)
    assert size(a=frame, b=frame.assign(z=frame.z + 100)) == 200
    assert size(a=frame[["sex"]], b=frame[["sex"]]) == size(**{"y=1": frame, "y=2": frame}) == 200
