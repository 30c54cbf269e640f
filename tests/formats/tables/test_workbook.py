import datetime
import re
import zipfile

import openpyxl
import pytest

from tests.support import R, noted, refused


@pytest.fixture
def saved(tmp_path):
    """Save rows as a workbook. A pair is a formula and the result that is saved with it."""

    def save(rows, *, merged=(), stale=False):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([x[0] if isinstance(x, tuple) else x for x in row])
        for span in merged:
            book.active.merge_cells(span)
        book.save(tmp_path / "draft.xlsx")
        results = (x[1] for row in rows for x in row if isinstance(x, tuple))
        with (
            zipfile.ZipFile(tmp_path / "draft.xlsx") as draft,
            zipfile.ZipFile(tmp_path / "book.xlsx", "w") as final,
        ):
            for name in draft.namelist():
                xml = draft.read(name).decode()
                xml = re.sub(r"<v ?/>|<v></v>", lambda _: f"<v>{next(results)!r}</v>", xml)
                final.writestr(name, xml if stale else xml.replace('fullCalcOnLoad="1"', ""))
        return tmp_path / "book.xlsx"

    return save


def with_exit(first, second, third):
    return [[None, "a", "b", "c"], ["a", first, second, third], ["b", 1, 0, 0], ["c", 0, 0, 1]]


@pytest.mark.parametrize(
    "row",
    [
        (0.7, 0.3, ("=1-B2-C2", 1 - 0.7 - 0.3)),
        (0.7, 0.3, ("=MAX(0, 1 - $B2 - $C2)", 1 - 0.7 - 0.3)),
        (0.8, 0.2, ("=1-2*0.4-C2", 1 - 0.8 - 0.2)),
        (("=1/3", 1 / 3), ("=2/3", 2 / 3), ("=1-1/3-2/3", 1 - 1 / 3 - 2 / 3)),
    ],
)
def test_what_is_left_of_a_subtraction_is_no_way_out(saved, row):
    chain = noted(saved(with_exit(*row)))
    assert chain.ends == 0
    assert "D2" in chain.notes[0]


@pytest.mark.parametrize(
    "cell",
    [
        2.0**-54,
        ("=1E-17", 1e-17),
        ("=2^-60", 2.0**-60),
        ("=(1-B2)*1E-17", 3e-18),
        ("=3E-17-1E-17", 2e-17),
    ],
)
def test_a_tiny_chance_is_a_way_out(saved, cell):
    assert noted(saved(with_exit(0.7, 0.3, cell))).ends == 1


def test_a_zero_is_trusted_only_if_it_was_calculated(saved):
    rows = with_exit(0.7, 0.3, ("=1-SUM(B2:C2)", 0))
    assert noted(saved(rows)).ends == 0
    with refused("Cell D2", "never calculated"):
        noted(saved(rows, stale=True))


def test_merged_cells_and_a_column_of_dates(saved):
    day = datetime.date(2026, 1, 4)
    rows = [["Moves"], ["from", "to", "count", "seen"], ["a", "a", 2, day], [None, "b", None, day]]
    rows += [["a", "c", 4, day]]
    file = saved(rows, merged=["A1:D1", "A3:A4", "C3:C4"])
    assert list(noted(file, normalize=True).matrix[0, :]) == [R(1, 4), R(1, 4), R(1, 2)]


def test_a_number_in_a_cell_has_no_thousands_point(saved):
    assert noted(saved(with_exit(1.125, 0, 9)), normalize=True).after(1)["a"] == R(1, 9)
