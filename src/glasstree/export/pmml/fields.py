"""The fields of a PMML document: their names and types, and which of them each of its models reads or derives."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from glasstree.data.schema import Column, Kind, Level, Target
from glasstree.data.spellings import other_spellings
from glasstree.data.values import MICROSECONDS_A_DAY
from glasstree.errors import InputError
from glasstree.export.logic import SizeLimit, check_one_type
from glasstree.export.pmml import elements as xml
from glasstree.export.pmml.elements import DataType, element
from glasstree.language import tr
from glasstree.tree.model import Model
from glasstree.tree.ties import named_ties

MAX_CHARACTERS = 500_000_000  # more than for code, since XML is much longer

_LARGEST_INTEGER = 2**31 - 1  # in JPMML
_MAX_NESTED_TERMS = 20
# PMML's own types for time stop at seconds. Java counts in milliseconds, and pypmml passes on a DataFrame's times so.
_UNITS = {
    Kind.DATE: "milliseconds since 1970-01-01 00:00",
    Kind.DATETIME: "milliseconds since 1970-01-01 00:00",
    Kind.TIME: "milliseconds since midnight",
    Kind.DURATION: "milliseconds",
}
_MICROSECONDS_A_MILLISECOND = 1000


class Categories(NamedTuple):
    """How a field holds a column's categories."""

    data_type: DataType
    spellings: dict[Level, list[str]]  # by category, the values that stand for it

    def values(self, levels: Sequence[Level]) -> list[str]:
        return [value for level in levels for value in self.spellings[level]]


def _categories_of(column: Column) -> Categories:
    """No field is a boolean or an integer, since pypmml would read a missing value of those as false or 0."""
    levels = column.levels
    check_one_type(column.name, levels, "PMML")
    are_booleans = all(isinstance(level, bool) for level in levels)
    is_text = are_booleans or not _are_doubles(levels)
    data_type: DataType = "string" if is_text else "double"
    spellings = {level: [xml.spelled(level, data_type)] for level in levels}
    for spelling, level in other_spellings(levels).items():
        if isinstance(spelling, str) == is_text:
            spellings[level].append(xml.spelled(spelling, data_type))
    for level in levels if are_booleans else ():  # `predict` takes 1 for True
        spellings[level] += [str(int(level)), str(float(level))]
    return Categories(data_type, spellings)


def type_of_target(target: Target) -> DataType:
    classes = target.classes
    check_one_type(target.name, classes, "PMML")
    types = {type(label) for label in classes}
    if types == {bool}:
        return "boolean"
    if types == {int} and max(abs(int(label)) for label in classes) <= _LARGEST_INTEGER:
        return "integer"
    return "double" if _are_doubles(classes) else "string"


def _are_doubles(levels: Sequence[Level]) -> bool:
    """A long integer may have no exact float64."""
    return all(not isinstance(level, str) and float(level) == level for level in levels)


class Fields(SizeLimit):
    """What all the models of one document share. Only the first target is one to PMML, and the others are outputs."""

    def __init__(self, model: Model) -> None:
        super().__init__(MAX_CHARACTERS)
        self._model = model
        self._taken_names = set(model.schema.names)
        self._n_requests: Counter[str] = Counter()
        self._categories: dict[str, Categories] = {}  # by name, for the columns that are read
        self.ties = named_ties(model)
        # A column that is never read does no harm by a name that cannot be written.
        self.columns = [column for column in model.schema.columns if column.name and xml.can_hold(column.name)]
        self.function_name = model.task.name  # PMML has the same two words
        self.target = self.new_name(self._target_name())

    def new_name(self, wanted: str) -> str:
        """Take this name or, if some field has it, the first of name_2, name_3, … that none has."""
        name = wanted
        while name in self._taken_names:
            self._n_requests[wanted] += 1
            name = f"{wanted}_{self._n_requests[wanted] + 1}"
        self._taken_names.add(name)
        return name

    def categories(self, column: Column) -> Categories:
        if column.name not in self._categories:
            self._categories[column.name] = _categories_of(column)
        return self._categories[column.name]

    def data_dictionary(self) -> str:
        """Write it last, since it lists the categories only of the columns that are read."""
        target = self._model.task.targets[0]
        data_type = type_of_target(target)
        classes = [element("Value", value=xml.spelled(label, data_type)) for label in target.classes]
        optype = "categorical" if classes else "continuous"
        data_fields = [self._data_field(column) for column in self.columns]
        data_fields.append(element("DataField", *classes, name=self.target, optype=optype, dataType=data_type))
        return element("DataDictionary", *data_fields, numberOfFields=str(len(data_fields)))

    def mining_fields(self) -> list[str]:
        """Those of the outermost model. A category that is not listed is invalid, and so counts as missing."""
        mining_fields = []
        for column in self.columns:
            treatment = "asMissing" if column.kind.has_levels else None
            mining_fields.append(element("MiningField", name=column.name, invalidValueTreatment=treatment))
        return mining_fields

    def _target_name(self) -> str:
        task = self._model.task
        name = task.targets[0].name
        if task.has_durations:
            return "relative_risk"
        if not name or not xml.can_hold(name):
            name = "target"
        return f"{name}_rate" if task.has_exposure else name

    def _data_field(self, column: Column) -> str:
        name = column.name
        if not column.kind.has_levels:
            units = _UNITS.get(column.kind)
            zone = " UTC" if column.utc else ""
            display_name = None if units is None else f"{name} ({units}{zone})"
            nan = element("Value", value="NaN", property="missing")
            return element(
                "DataField", nan, name=name, displayName=display_name, optype="continuous", dataType="double"
            )
        categories = self._categories.get(name)
        if categories is None:
            return element("DataField", name=name, optype="categorical", dataType="string")
        values = [element("Value", value=value) for value in categories.values(column.levels)]
        optype = "ordinal" if column.kind is Kind.ORDERED else "categorical"
        return element("DataField", *values, name=name, optype=optype, dataType=categories.data_type)


class Scope:
    """The fields of one model element. It has to list those that it reads from the models around it."""

    def __init__(self, fields: Fields, parent: "Scope | None" = None) -> None:
        self.fields = fields
        self._parent = parent
        self._root: Scope = self if parent is None else parent._root
        self._inputs: dict[str, None] = {}  # a set that keeps its order
        self._own_names: set[str] = set()
        self._derived_fields: list[str] = []
        self._output_fields: list[str] = []
        self._encoded = cache(self._derive_encoded)

    def inner(self) -> "Scope":
        """The scope of a model in one of this one's segments."""
        return Scope(self.fields, self)

    def use(self, name: str) -> str:
        scope: Scope | None = self
        while scope is not None and name not in scope._own_names:
            scope._inputs[name] = None
            scope = scope._parent
        return name

    def ref(self, name: str) -> str:
        return xml.field_ref(self.use(name))

    def column(self, column: Column) -> str:
        """The name of the field from which to read a column."""
        if not column.name:
            raise InputError(tr("A field in PMML needs a name, and one column has none. Rename it and fit again."))
        if column.kind.has_levels:
            self.fields.categories(column)
        return self.use(self._root._encoded(column.name, column.kind))

    def has_level(self, column: Column, level: Level) -> str:
        """An expression that is 1 for this category, and otherwise 0."""
        field = self.column(column)
        values = self.fields.categories(column).spellings[level]
        return xml.total([element("NormDiscrete", field=field, value=value, mapMissingTo="0") for value in values])

    def sum_in_order(self, name: str, terms: Sequence[str]) -> str:
        """An expression that adds one term at a time, and so is right to the last bit. `sum` promises no order."""
        total = terms[0]
        for n_earlier, term in enumerate(terms[1:], start=1):
            if n_earlier % _MAX_NESTED_TERMS == 0:
                total = xml.field_ref(self.derive(f"part_of_{name}", total))
            # Infinities of both signs have no sum.
            total = element("Apply", total, term, function="+", invalidValueTreatment="asMissing")
        return total

    def derive(self, wanted_name: str, expression: str, data_type: DataType = "double") -> str:
        """Add a field that is computed before the model runs, and return its name."""
        name = self.fields.new_name(wanted_name)
        optype = "continuous" if data_type == "double" else "categorical"
        derived_field = element("DerivedField", expression, name=name, optype=optype, dataType=data_type)
        self._derived_fields.append(self.fields.within_size_limit(derived_field))
        self._own_names.add(name)
        return name

    def output(
        self,
        wanted_name: str,
        data_type: DataType = "double",
        *,
        feature: str = "transformedValue",
        value: str | None = None,
        expression: str = "",
        is_final: bool = True,
    ) -> str:
        """Add a result of the model, and return its name. One that is not final is only for the later segments."""
        name = self.fields.new_name(wanted_name)
        output_field = element(
            "OutputField",
            expression,
            name=name,
            optype="continuous" if data_type == "double" else "categorical",
            dataType=data_type,
            feature=feature,
            value=value,
            isFinalResult=None if is_final else "false",
        )
        self._output_fields.append(self.fields.within_size_limit(output_field))
        self._own_names.add(name)
        if self._parent is not None:
            self._parent._own_names.add(name)
        return name

    def model(self, tag: str, body: str, name: str | None, *, is_helper: bool = False, **attributes: str) -> str:
        """The model's element. Write it once all its fields are known. A helper gives a number, and not the target."""
        return element(
            tag,
            element("MiningSchema", *self._mining_fields(is_helper)),
            element("Output", *self._output_fields) if self._output_fields else "",
            element("LocalTransformations", *self._derived_fields) if self._derived_fields else "",
            body,
            modelName=name,
            functionName="regression" if is_helper else self.fields.function_name,
            **attributes,
        )

    def _mining_fields(self, is_helper: bool) -> list[str]:
        targets = [] if is_helper else [element("MiningField", name=self.fields.target, usageType="target")]
        if self._parent is None:
            return self.fields.mining_fields() + targets
        if is_helper and not self._inputs and self.fields.columns:  # the standard asks for at least one field
            self.use(self.fields.columns[0].name)
        return [element("MiningField", name=name) for name in self._inputs] + targets

    def _derive_encoded(self, name: str, kind: Kind) -> str:
        """The name of a field with a column's values as the model holds them. Most often it is the column itself."""
        given = xml.field_ref(name)
        if kind is Kind.DATE:  # JPMML refuses to round a missing value
            days = xml.apply("/", given, xml.constant(MICROSECONDS_A_DAY / _MICROSECONDS_A_MILLISECOND))
            return self.derive(f"{name}_in_days", xml.if_known(given, xml.apply("floor", days)))
        if kind in _UNITS:
            microseconds = xml.times(_MICROSECONDS_A_MILLISECOND, given)
            return self.derive(f"{name}_in_microseconds", xml.if_known(given, xml.apply("rint", microseconds)))
        if name not in self.fields.ties:
            return name
        # As in `settle_ties`, a narrow float that prints as a threshold becomes that threshold.
        ties = [(xml.number(widened), xml.number(cut)) for widened, cut in self.fields.ties[name].items()]
        tied = self.derive(f"{name}_on_threshold", xml.map_values(name, ties, "double"))
        return self.derive(f"{name}_as_printed", xml.first_known(xml.field_ref(tied), given))
