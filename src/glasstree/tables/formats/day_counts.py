"""The dates and times of SPSS, Stata and SAS, which are counts of days or seconds. Only their format shows that.

pyreadstat's own conversion knows few of Stata's formats, and would read a duration of 25 hours as 1 o'clock.
"""

import re
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from glasstree.data.values import MICROSECONDS_A_DAY
from glasstree.tables.cells import Cells, is_number

_SECOND = 1_000_000
_EARLIEST = np.datetime64("0001-01-01", "us")
_LATEST = np.datetime64("10000-01-01", "us")


class _Count(NamedTuple):
    pattern: str  # for the whole format
    step: int  # how many of `unit` one step of the count is
    unit: Literal["us", "M"] = "us"
    is_duration: bool = False


_WIDTH = r"\d*\.?\d*"
_ORIGIN_BY_PROGRAM = {"SPSS": "1582-10-14", "Stata": "1960-01-01", "SAS": "1960-01-01"}
_COUNTS_BY_PROGRAM = {
    "SPSS": (
        _Count(f"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}", _SECOND),
        _Count(f"[DM]?TIME{_WIDTH}", _SECOND, is_duration=True),
    ),
    "Stata": (
        _Count("%-?t?d.*", MICROSECONDS_A_DAY),
        _Count("%-?t[cC].*", _SECOND // 1000),
        _Count("%-?tm.*", 1, "M"),
        _Count("%-?tq.*", 3, "M"),
        _Count("%-?th.*", 6, "M"),
    ),
    "SAS": (
        _Count(f"(DATETIME|DATEAMPM|MDYAMPM|TOD|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*){_WIDTH}", _SECOND),
        _Count(f"([BE]|IS)8601D[NTXZ]{_WIDTH}", _SECOND),
        _Count(f"(TIME|TIMEAMPM|HHMM|MMSS|HOUR|NLTIME|([BE]|IS)8601(T[MZ]|LZ)){_WIDTH}", _SECOND, is_duration=True),
        _Count(f"((DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|([BE]|IS)8601DA){_WIDTH}", MICROSECONDS_A_DAY),
        _Count(f"(DATE|(WEEK|WORD)DAT[EX]|MONYY|YYMON|JULIAN|MINGUO|NENGO|NLDATE[A-Z]*){_WIDTH}", MICROSECONDS_A_DAY),
        _Count(f"(YEAR|QTRR?|MONTH|MONNAME|DAY|WEEKDAY|DOWNAME){_WIDTH}", MICROSECONDS_A_DAY),
    ),
}


def as_dates(cells: Cells, program: str, display_format: str) -> Cells | None:
    """The column as dates, times of day or durations. It is None if the format is another, or no year would fit."""
    count = next((count for count in _COUNTS_BY_PROGRAM[program] if re.fullmatch(count.pattern, display_format)), None)
    if count is None or not is_number(cells):
        return None
    is_missing = cells.is_null().to_numpy(zero_copy_only=False)
    steps = cells.cast(pa.float64(), safe=False).fill_null(0).to_numpy()
    origin = np.datetime64(_ORIGIN_BY_PROGRAM[program], count.unit)
    lowest, highest = ((bound.astype(origin.dtype) - origin).astype(np.int64) for bound in (_EARLIEST, _LATEST))
    if not np.all((lowest / count.step <= steps) & (steps < highest / count.step)):
        return None

    # Microseconds since 1582 have more digits than a float holds, so whole steps are multiplied as integers.
    fractions, whole_steps = np.modf(steps)
    offsets = whole_steps.astype(np.int64) * count.step + np.round(fractions * count.step).astype(np.int64)
    is_clock = count.unit == "us" and count.step <= _SECOND
    if is_clock and np.all((offsets >= 0) & (offsets < MICROSECONDS_A_DAY)):
        return pa.array(offsets, pa.time64("us"), mask=is_missing)
    if count.is_duration:
        return pa.array(offsets, pa.duration("us"), mask=is_missing)
    moments = (origin + offsets.astype(f"timedelta64[{count.unit}]")).astype("datetime64[us]")
    days = moments.astype("datetime64[D]")
    return pa.array(days if np.all(days == moments) else moments, mask=is_missing)
