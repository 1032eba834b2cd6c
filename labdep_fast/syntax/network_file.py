"""The weights in a parser file's ONNX graph, which `training/export.py` writes and csrc/parser/network.cpp runs.

The graph always has one form, so only its operands are read. The `onnx` package would take longer to import than
a thousand lines take to score.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Field numbers and element types, from onnx.proto.
_MODEL_GRAPH, _GRAPH_NODE, _GRAPH_TENSOR, _NODE_INPUT, _NODE_OPERATOR = 7, 1, 5, 1, 4
_TENSOR_SHAPE, _TENSOR_TYPE, _TENSOR_NAME, _TENSOR_DATA = 1, 2, 8, 9
_TYPES = {1: "<f4", 2: "u1", 3: "i1", 6: "<i4", 7: "<i8"}
_NUMBER, _BYTES = 0, 2  # protobuf's wire types

_LAYER = ["Gather", "Reshape", "QLinearConv", "QLinearConv", "QLinearAdd"]


class Product(NamedTuple):
    weights: NDArray[np.int8]  # [columns, depth]
    scales: NDArray[np.float32]  # [columns]
    biases: NDArray[np.int32]  # [columns]


class Layer(NamedTuple):
    dilation: int
    read: Product
    write: Product
    scales: tuple[float, ...]  # of the stream before the layer, of its update, and of the stream after it


def read_network(content: bytes) -> tuple[list[Layer], Product]:
    """The layers, and the product that gives the outputs. A graph of another form raises a built-in exception."""
    graph = _fields(_fields(memoryview(content))[_MODEL_GRAPH][0])
    tensors = dict(map(_tensor, graph[_GRAPH_TENSOR]))
    nodes = [_fields(node) for node in graph[_GRAPH_NODE]]
    operators = [str(node[_NODE_OPERATOR][0], "ascii") for node in nodes]
    if operators != _LAYER * (len(nodes) // len(_LAYER)) + ["QLinearConv"]:
        raise ValueError("its network has other operators than a parser's")
    operands = [[str(name, "ascii") for name in node[_NODE_INPUT]] for node in nodes]

    def product(names: list[str]) -> Product:
        return Product(tensors[names[3]].squeeze(2), tensors[names[4]], tensors[names[8]])

    layers = []
    for start in range(0, len(nodes) - 1, len(_LAYER)):
        gather, _, read, write, add = operands[start : start + len(_LAYER)]
        scales = tuple(float(tensors[add[place]]) for place in (1, 4, 6))
        layers.append(Layer(int(gather[1].removeprefix("taps_")), product(read), product(write), scales))
    return layers, product(operands[-1])


def _tensor(message: memoryview) -> tuple[str, NDArray[Any]]:
    fields = _fields(message)
    values = np.frombuffer(fields[_TENSOR_DATA][0], _TYPES[fields[_TENSOR_TYPE][0]])
    return str(fields[_TENSOR_NAME][0], "ascii"), values.reshape(fields[_TENSOR_SHAPE])


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """The values of each field of a protobuf message: numbers, or the bytes of strings and inner messages."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        key, at = _number(message, at)
        value, at = _number(message, at)
        if key & 7 == _NUMBER:
            fields[key >> 3].append(value)
        elif key & 7 == _BYTES and at + value <= len(message):
            fields[key >> 3].append(message[at : at + value])
            at += value
        else:
            raise ValueError("its network is not an ONNX graph")
    return fields


def _number(message: memoryview, at: int) -> tuple[int, int]:
    """A variable-length integer, and where it ends."""
    value = 0
    for shift in range(0, 70, 7):
        byte = message[at]
        at += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, at
    raise ValueError("its network is not an ONNX graph")
