"""Building an ONNX graph one operator at a time. A value in the graph is known by its name."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from glasstree.errors import needs_extra

with needs_extra("onnx"):
    from onnx import TensorProto, helper, numpy_helper

BOOL = TensorProto.BOOL
DOUBLE = TensorProto.DOUBLE
INT32 = TensorProto.INT32
INT64 = TensorProto.INT64
STRING = TensorProto.STRING

NOT_FOUND = -1

_OPERATOR_SETS = {"": 18, "ai.onnx.ml": 4}
_IR_VERSION = 9


def declare(name: str, element_type: int, shape: Sequence[int | str | None]) -> Any:
    """The description of a graph's input or output."""
    return helper.make_tensor_value_info(name, element_type, shape)


def element_type_of(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(dtype))


class GraphBuilder:
    """Values are named in the order in which they are added, so reordering calls changes the bytes of the export."""

    def __init__(self, unused_names: Iterator[str]) -> None:
        self._unused_names = unused_names
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def subgraph(self) -> "GraphBuilder":
        """A builder for the body of a loop. Its constants are kept in this graph."""
        builder = GraphBuilder(self._unused_names)
        builder._constants = self._constants
        return builder

    def new_name(self) -> str:
        return next(self._unused_names)

    def op(self, operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """Add an operator that has one output, and return the name of that output."""
        output = output or self.new_name()
        self.add_node(operator, inputs, [output], **attributes)
        return output

    def add_node(self, operator: str, inputs: Sequence[Any], outputs: list[str], **attributes: Any) -> None:
        """An input that is a string is the name of a value. Any other input becomes a constant."""
        input_names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, input_names, outputs, **attributes))

    def look_up(self, keys: str, table: dict[Any, int], key_type: Any) -> str:
        """The table's entry for each key, or NOT_FOUND."""
        return self.op(
            "LabelEncoder",
            keys,
            domain="ai.onnx.ml",
            keys_tensor=numpy_helper.from_array(np.array(list(table), key_type)),
            values_tensor=numpy_helper.from_array(np.array(list(table.values()), np.int64)),
            default_tensor=numpy_helper.from_array(np.array([NOT_FOUND], np.int64)),
        )

    def as_subgraph(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        return helper.make_graph(self._nodes, name, inputs, outputs)

    def as_model(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        graph = helper.make_graph(self._nodes, name, inputs, outputs, self._constants)
        operator_sets = [helper.make_opsetid(domain, version) for domain, version in _OPERATOR_SETS.items()]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=_IR_VERSION, producer_name="glasstree")

    def _constant(self, value: Any) -> str:
        name = self.new_name()
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
