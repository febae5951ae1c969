"""Choosing the decimal mark or the order of dates for a column that can be read in two ways."""

from typing import NamedTuple

import pyarrow.compute as pc

from glasstree.data.schema import Conventions
from glasstree.errors import InputError
from glasstree.language import tr, tr_noop
from glasstree.tables.numbers import as_plain_numbers
from glasstree.tables.raw import RawTable
from glasstree.tables.readings import Readings
from glasstree.tables.survey import ColumnSurveys, is_mostly_read


class ConventionTerms(NamedTuple):
    setting: str  # the field of `Conventions` that records it
    note: str | None  # what the user is told when it is used


TERMS_BY_CONVENTION = {
    ".": ConventionTerms("decimal", None),
    ",": ConventionTerms("decimal", tr_noop("Numbers were read with a decimal comma")),
    "dmy": ConventionTerms("date_order", tr_noop("Dates were read with the day first")),
    "mdy": ConventionTerms("date_order", tr_noop("Dates were read with the month first")),
}
_AMBIGUITY_BY_SETTING = {
    "decimal": tr_noop(
        "The column {name!r} of {file} is ambiguous: {example} can be read with a decimal point or with a decimal "
        "comma. Say which, with --decimal . or --decimal ,"
    ),
    "date_order": tr_noop(
        "The column {name!r} of {file} is ambiguous: {example} can be read with the day first or with the month first. "
        "Say which, with --date-order dmy or --date-order mdy"
    ),
}


def choose_convention(
    name: str, readings: Readings, raw: RawTable, surveys: ColumnSurveys, learned: Conventions
) -> str:
    """Choose between the two readings of a column, or else raise an error that asks the user to.

    The file's other columns count first: 1,234 is a fraction if another column holds 0,5. If they show nothing, the
    conventions that were `learned` from the training file count. Last, 1.234 is taken to have a decimal point,
    except between semicolons, which go with decimal commas.
    """
    separator = raw.source.separator
    first, _ = readings
    are_plain_numbers = first == "." and as_plain_numbers(surveys.get(name).cells) is not None
    if are_plain_numbers and not separator:  # A workbook's own numbers are always written with a point.
        return "."

    shown = _conventions_shown_in(raw, surveys) & set(readings)
    # Between commas, a cell such as "1,2" may well be a list. That is too weak a sign to make 1.234 a thousand.
    is_weak_sign = are_plain_numbers and separator == ","
    if len(shown) == 1 and not is_weak_sign:
        return shown.pop()

    learned_convention = getattr(learned, TERMS_BY_CONVENTION[first].setting)
    if not shown and learned_convention in readings and learned.separator == separator:
        return str(learned_convention)
    if are_plain_numbers and separator != ";":
        return "."
    raise _ambiguity_error(name, readings, raw)


def _conventions_shown_in(raw: RawTable, surveys: ColumnSurveys) -> set[str]:
    """The conventions of the columns that can be read in only one way."""
    shown = set()
    for name in raw.columns:
        survey = surveys.get(name)
        if len(survey.readings) != 1:
            continue
        ((convention, values),) = survey.readings.items()
        if convention in TERMS_BY_CONVENTION and convention not in shown and is_mostly_read(survey.cells, values):
            shown.add(convention)
    return shown


def _ambiguity_error(name: str, readings: Readings, raw: RawTable) -> InputError:
    convention, _ = readings
    message = _AMBIGUITY_BY_SETTING[TERMS_BY_CONVENTION[convention].setting]
    first_values, second_values = readings.values()
    differs = pc.not_equal(first_values, second_values).fill_null(True)
    is_read_either_way = pc.or_(first_values.is_valid(), second_values.is_valid())
    example = raw.examples(name, pc.and_(differs, is_read_either_way), most=1)
    return InputError(tr(message, name=name, file=raw.source.name, example=example))
