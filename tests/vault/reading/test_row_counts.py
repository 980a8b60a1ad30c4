"""Which records are people: empty ones, totals and headers, and a size that the schema states."""

import pytest

from epsilean import InputError
from epsilean.vault.reading.table import open_table

from support.delimited import AGE, NULLABLE_AGE, SMOKER, codes, schema_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("neighbors", ["add-remove", "replace"])
def test_empty_lines_are_rows_when_empty_is_declared_missing(save, neighbors):
    assert codes(save("age\n\n30\n\n\n"), NULLABLE_AGE, neighbors) == [4, 1, 4, 4]


@pytest.mark.theorem("records_keep_size")
@pytest.mark.parametrize(
    "text", ["age\n30\n30\n\n", "age,b\n30,1\n\n30,1\n", "age,b\n30,1\n30,1\n\n"]
)
def test_a_blanked_line_does_not_change_the_public_size_in_silence(save, text):
    with pytest.raises(InputError, match="keep_empty = false"):
        codes(save(text), AGE, "replace")
    assert sorted(codes(save(text), AGE, "replace", keep_empty=True)) == [1, 1, 4]
    assert sorted(codes(save(text), AGE, "replace", rows=3)) == [1, 1, 4]
    assert codes(save(text), AGE, "replace", keep_empty=False) == codes(save(text), AGE) == [1, 1]


def test_empty_records_are_padding_unless_they_may_well_be_people(save):
    both = AGE | SMOKER
    assert codes(save('age\n""\n30\n\n'), AGE) == [4, 1]
    assert codes(save("id,age,smoker\n1,,\n2,30,no\n" + ",,\n" * 99), both) == [4, 1]
    for text in ("age,smoker\n30,no\n" + ",\n" * 99, "id,age,smoker\n" + ",,\n1,30,no\n" * 99):
        with pytest.raises(InputError, match="keep_empty = true"):
            codes(save(text), both)
        assert codes(save(text), both, keep_empty=True).count(4) == 99
        assert codes(save(text), both, keep_empty=False).count(4) == 0


@pytest.mark.parametrize("width", [2, 3, 4, 9])
def test_an_empty_record_is_never_skipped_in_silence_nor_made_of_padding(save, width):
    columns = {f"c{at}": AGE["age"] for at in range(width)}
    head, row, empty = (",".join(cells) + "\n" for cells in (columns, "1" * width, [""] * width))
    for padding in (2, 8, 30):
        path = save(head + row * 100 + empty * padding)
        repairs = open_table(path, schema_of(columns), "add-remove").check()
        assert repairs.rows == 100
        assert repairs.messages() == [f"Empty rows, skipped as no one's: {padding}."]
        with pytest.raises(InputError, match="keep_empty = false"):
            codes(path, columns, "replace")
    for rows in (row * 1000 + empty * 400, row * 500 + empty + row * 500):
        with pytest.raises(InputError, match="keep_empty = true"):
            codes(save(head + rows), columns)
        assert len(codes(save(head + rows), columns, keep_empty=True)) == rows.count("\n")


def test_a_first_row_that_may_be_a_person_is_not_shown(save):
    with pytest.raises(InputError, match="names = ") as refusal:
        codes(save("SECRET,30\nx,40\n"), AGE)
    assert "SECRET" not in str(refusal.value)


def test_a_total_is_refused_at_either_end_unless_its_label_recurs(save):
    rows = "x,30\n" * 99
    for text in (rows + "Total,99\nSource: registry\n", '"TOTAL:",99\n' + rows):
        with pytest.raises(InputError, match="is a total"):
            codes(save("stat,age\n" + text), AGE)
    for text in ("sum,30\n" + rows + "sum,30\n", rows + "Sum,30\n" + rows):
        assert codes(save("stat,age\n" + text), AGE) == [1] * text.count("\n")


def test_the_schema_can_state_the_public_size(save):
    for text in ("age\n30\n", "age\n30\n\n\n", "age\n30\n\n\n\n \n"):
        assert codes(save(text), NULLABLE_AGE, "replace", rows=3) == [1, 4, 4]
    assert codes(save("age,b\n30,1\n,\n"), AGE, "replace", rows=1) == [1]
    with pytest.raises(InputError, match=r"rows = 1, but .* has more"):
        codes(save("age\n30\n\n30\n"), AGE, "replace", rows=1)
    with pytest.raises(InputError, match=r"rows = 3, but .* has 1\."):
        codes(save("age,b\n30,1\n"), AGE, "replace", rows=3)


@pytest.mark.parametrize("option", [{"rows": 0}, {"rows": True}, {"multiline": "false"}])
def test_a_wrong_setting_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        schema_of(AGE, **option)
