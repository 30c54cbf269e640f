"""A log's times as whole numbers, and which of its rows are one step apart."""

import calendar
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from exactboard.errors import ExactboardError, located, quoted
from exactboard.formats.tables.cells import DateCell, value_of
from exactboard.linalg.arrays import Indices, Mask
from exactboard.numbers.scalars import Ratio
from exactboard.results.display import plural

_IN_ORDER = "to take the rows in order, set table.time=none"
_MICROSECOND, _DAY = timedelta(microseconds=1), 86_400 * 10**6
_UNITS = {"day": _DAY, "hour": _DAY // 24, "minute": 60 * 10**6, "second": 10**6}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?:[ T](\d\d?:.*))?")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[ T](\d\d?:.*))?")
_SPELLED = "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y", "%B %Y"
_LABELLED = re.compile(r"([^\W\d]+)[ .-]?(\d{1,15})")
# Larger numbers could overflow when they are subtracted.
_LARGEST = 2**61


class Clock(NamedTuple):
    """Some times as whole `ticks`, of which so many make one `unit`. Plain numbers have none."""

    ticks: Indices
    per_unit: int = 1
    unit: str = ""

    def in_words(self, ticks: int) -> str:
        """Return a length of time."""
        amount = Ratio(ticks, self.per_unit)
        return f"{amount} {self.unit}{'s' if self.unit and amount != 1 else ''}".strip()


def clocks_of(cells: Sequence[Any]) -> list[Clock]:
    """Return each way to read some distinct times. Only a date such as 1/2/2024 has two."""
    with suppress(ValueError, OverflowError, TypeError):
        if all(type(x) is str or type(x) is int for x in cells):
            return [_of_integers(np.fromiter(map(int, cells), np.int64, len(cells)))]
    cells = [x.value if isinstance(x, DateCell) else x for x in cells]
    cells = [x.strip() if isinstance(x, str) else x for x in cells]
    for reader in _of_periods, _of_dates, _of_numbers, _of_labels:
        with suppress(ValueError, OverflowError):
            if clocks := reader(cells):
                return clocks
    odd = next((x for x in cells[:2000] if not _is_time(x)), None)
    cause = "They mix kinds of time" if odd is None else f"{quoted(odd)} is no time"
    raise ExactboardError(f"{cause}. Write numbers, or dates such as 2024-03-31; or {_IN_ORDER}.")


def _is_time(cell: object) -> bool:
    for reader in _of_periods, _of_dates, _of_numbers, _of_labels:
        with suppress(ValueError, OverflowError):
            if reader([cell]):
                return True
    return False


def _of_integers(ticks: Indices) -> Clock:
    """Return the clock of whole numbers. 20240131 is a date, and 202401 a month, if all are."""
    if ticks.min() < -_LARGEST or ticks.max() > _LARGEST:
        raise OverflowError
    with suppress(ValueError):
        if ticks.min() >= 1900_01_01 and ticks.max() <= 2199_12_31:
            return _of_moments([datetime.fromisoformat(str(x)) for x in ticks.tolist()])
    years, months = np.divmod(ticks, 100)
    if ((years >= 1900) & (years < 2200) & (months >= 1) & (months <= 12)).all():
        return Clock(12 * years + months, 1, "month")
    return Clock(ticks)


def _of_numbers(cells: Sequence[Any]) -> list[Clock]:
    values = []
    for cell in cells:
        if not isinstance(value := value_of(cell), Ratio):
            return []
        values.append(value)
    scale = lcm(*{int(x.q) for x in values})
    clock = _of_integers(np.array([int(x * scale) for x in values], np.int64))
    return [clock if scale == 1 else Clock(np.array([int(x * scale) for x in values]), scale)]


def _of_labels(cells: Sequence[Any]) -> list[Clock]:
    """Read times such as t1 or `wave 2`, which share one word."""
    found = [_LABELLED.fullmatch(str(cell)) for cell in cells]
    if not all(found) or len({x[1].casefold() for x in found if x}) > 1:
        return []
    return [Clock(np.array([int(x[2]) for x in found if x]))]


def _of_periods(cells: Sequence[Any]) -> list[Clock]:
    """Read months such as 2024-03, or quarters such as 2024Q1."""
    for pattern, count, unit in (r"[-/M](\d\d?)", 12, "month"), (r"[- ]?[Qq](\d)", 4, "quarter"):
        period = re.compile(rf"(\d{{4}}){pattern}")
        if period.fullmatch(str(cells[0])):
            found = [period.fullmatch(str(cell)) for cell in cells]
            if all(x and 1 <= int(x[2]) <= count for x in found):
                return [
                    Clock(np.array([count * int(x[1]) + int(x[2]) for x in found if x]), 1, unit)
                ]
    return []


def _of_dates(cells: Sequence[Any]) -> list[Clock]:
    clocks = []
    for is_day_first in (True, False)[: 1 + bool(_DAY_AND_MONTH.fullmatch(str(cells[0])))]:
        with suppress(ValueError):
            clocks.append(_of_moments([_moment(cell, is_day_first) for cell in cells]))
    return clocks


def _moment(cell: object, is_day_first: bool) -> datetime:
    """Return a date, or a time of day, as a moment."""
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, date):
        return datetime.combine(cell, time())
    text = str(cell)
    if text[4:5] == "-" == text[7:8]:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if found := _YEAR_FIRST.fullmatch(text):
        return _at(date(int(found[1]), int(found[3]), int(found[4])), found[5])
    if found := _DAY_AND_MONTH.fullmatch(text):
        day, month = (found[1], found[3]) if is_day_first else (found[3], found[1])
        year = int(found[4]) if found[4][2:] else datetime.strptime(found[4], "%y").year
        return _at(date(year, int(month), int(day)), found[5])
    if re.match(r"\d\d?:\d\d", text):
        return _at(date(2000, 1, 1), text)
    for form in _SPELLED:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/., ]+", " ", text), form)
    raise ValueError(text)


def _at(day: date, clock: str | None) -> datetime:
    if clock and clock[-1] in "Mm":
        form = "%I:%M:%S%p" if clock.count(":") == 2 else "%I:%M%p"
        return datetime.combine(day, datetime.strptime(clock.replace(" ", ""), form).time())
    return datetime.combine(day, time.fromisoformat(re.sub(r"^(?=\d:)", "0", clock or "00:00")))


def _of_moments(moments: Sequence[datetime]) -> Clock:
    """Count months if the moments keep to one day of them, and else the longest unit that fits."""
    if len({x.tzinfo is None for x in moments}) > 1:
        raise ValueError("Some have a time zone, and some none.")
    first = moments[0]
    if all(x.time() == first.time() for x in moments):
        is_last = (x.day == calendar.monthrange(x.year, x.month)[1] for x in moments)
        if all(x.day == first.day for x in moments) or all(is_last):
            return Clock(np.array([12 * x.year + x.month for x in moments]), 1, "month")
        if len({x.toordinal() for x in moments}) == len(moments):
            # Days of the calendar are one step each, though a change of zone shortens one.
            return Clock(np.array([x.toordinal() for x in moments]), 1, "day")
    origin = first.astimezone(UTC) if first.tzinfo else first
    ticks = np.array([(x - origin) // _MICROSECOND for x in moments], np.int64)
    unit = next((name for name, size in _UNITS.items() if not (ticks % size).any()), "second")
    return Clock(ticks, _UNITS[unit], unit)


def one_step_apart(
    clock: Clock, subjects: Indices, given: object, place: Callable[[int], str]
) -> tuple[Indices, Mask, list[str]]:
    """Return the rows in order, which of them are a step after the one before, and some notes.

    Args:
        clock: Each row's time.
        subjects: Each row's subject, by number.
        given: The rule `table.step`, or None.
        place: Names a row in a message.
    """
    order = np.lexsort((clock.ticks, subjects))
    is_same = subjects[order][1:] == subjects[order][:-1]
    gaps = np.diff(clock.ticks[order])

    def rows_at(is_odd: Mask) -> str:
        first = int(is_odd.argmax())
        return f"{place(order[first])} and {place(order[first + 1]).lower()}"

    if (is_twice := is_same & (gaps == 0)).any():
        raise ExactboardError(
            f"{rows_at(is_twice)} have one subject and one time. Remove one; or if a column "
            "tells subjects apart, name it in table.id."
        )
    if not is_same.any():
        return order, is_same, []
    step = _usual_step(clock, gaps[is_same]) if given is None else _given_step(clock, given)
    if (is_odd := is_same & (gaps % step != 0)).any():
        raise ExactboardError(
            f"{rows_at(is_odd)} are {clock.in_words(int(gaps[is_odd][0]))} apart, and a step "
            f"seems to be {clock.in_words(step)}. A chain needs evenly spaced times. Give the "
            f"length of a step in table.step; or {_IN_ORDER}."
        )
    notes = []
    if step != clock.per_unit and given is None:
        notes.append(f"The times are {clock.in_words(step)} apart, which was taken as one step.")
    if count := int((is_gap := is_same & (gaps > step)).sum()):
        notes.append(
            f"No transition was counted across {plural(count, 'gap')} of more than one step. "
            f"The first is between {rows_at(is_gap).lower()}."
        )
    if (is_same & (np.diff(order) < 0)).any():
        notes.append("The rows were put in the order of their times.")
    return order, is_same & (gaps == step), notes


def _usual_step(clock: Clock, gaps: Indices) -> int:
    """Return the commonest gap. With a shorter one, the times are then refused as uneven."""
    lengths, counts = np.unique(gaps, return_counts=True)
    is_counting = not clock.unit and lengths[0] == clock.per_unit == 1
    # Times that count 0, 1, 2 may have many gaps, but one short gap among long ones is a stray.
    if is_counting and 4 * counts[0] >= counts.max():
        return 1
    return int(lengths[counts.argmax()])


def _given_step(clock: Clock, given: object) -> int:
    with located("table.step"):
        value = value_of(given)
        if not isinstance(value, Ratio) or value <= 0 or (value * clock.per_unit).q != 1:
            unit = f" of {clock.unit}s" if clock.unit else ""
            raise ExactboardError(
                f"{quoted(given)} can't be a step between these times. Give a number{unit}."
            )
    return min(int(value * clock.per_unit), 2 * _LARGEST)
