"""From a trained network to 8-bit weights with fixed scales, so that a sentence's result cannot depend on its batch."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from labdep_fast._util.batching import length_batches, padded_rows
from labdep_fast._util.shrinking import whole_weights
from labdep_fast.syntax.training.corpus import extents
from labdep_fast.syntax.training.fitting import Learner
from labdep_fast.syntax.training.inputs import Embeddings, WordTypes
from labdep_fast.syntax.training.network import OUTPUTS, VECTOR_WIDTH

_CALIBRATION_BATCHES = 40
_CLIPPED_SHARE = 1e-4


@torch.no_grad()
def export(learner: Learner, words: WordTypes, sentences: list[list[str]]) -> tuple[bytes, dict[str, NDArray[Any]]]:
    """The ONNX network and the arrays around it. `sentences` show how large each layer's values get."""
    network, embeddings = learner.eval().network, learner.inputs
    assert isinstance(embeddings, Embeddings)
    inputs, statics, *layers, outputs = _sample_values(learner, words, sentences)
    hiddens, updates, streams = layers[0::3], layers[1::3], [inputs, *layers[2::3]]

    # Adding to the stream needs one scale a layer, so each channel has one factor for all layers.
    channels = torch.stack([_ranges(stream) / _ranges(stream).mean() for stream in streams]).mean(0)
    stream_steps = [_ranges((stream / channels).view(-1, 1))[0] * 1.15 / 127 for stream in streams]
    graph = _Graph()
    stream = "words"
    for layer, dilation in enumerate(network.shape.dilations):
        before, after = stream_steps[layer : layer + 2]
        hidden_steps = _ranges(hiddens[layer]) / 255
        update_step = _ranges((updates[layer] / channels).view(-1, 1))[0] * 1.3 / 127
        gathered = graph.add("Gather", stream, f"taps_{dilation}", axis=1)
        joined = graph.add("Reshape", gathered, np.array([1, -1, 3 * network.shape.width]))
        hidden = graph.linear(joined, network.reads[layer], (channels * before).repeat(3), 128, hidden_steps, 0)
        update = graph.linear(hidden, network.writes[layer], hidden_steps, 0, channels * update_step, 128)
        operands = stream, *_scale(before, 128), update, *_scale(update_step, 128), *_scale(after, 128)
        stream = graph.add("QLinearAdd", *operands, domain="com.microsoft")

    steps = _ranges(outputs) / 127
    scored = sum(OUTPUTS.values()) - VECTOR_WIDTH
    vector, tags = slice(scored, scored + VECTOR_WIDTH), slice(scored + VECTOR_WIDTH, None)
    steps[vector] = max(steps[vector].max(), _ranges(statics).max() / 127)
    steps[tags] = outputs[:, tags].max() / 127  # only the highest matters
    graph.linear(stream, network.output, channels * stream_steps[-1], 128, steps, 128)

    input_steps = torch.cat([channels * stream_steps[0], steps[vector]])
    pieces = torch.cat(
        [embeddings.piece_rows(part) for part in torch.arange(len(embeddings.pieces.weight)).split(4096)]
    )
    labels = torch.cat([network.labels.weight.T, network.labels.bias[None]])
    arrays = {
        "pieces": _bytes(pieces / input_steps),
        "spelling": _bytes(embeddings.spelling / input_steps),
        "outside": _bytes(network.outside[0] / input_steps[:-VECTOR_WIDTH]).view(np.uint8) ^ 128,
        "output_scales": steps[:scored].numpy(),
        "sides": network.side.detach().numpy(),
        "labels": nn.functional.pad(labels, (0, -labels.shape[1] % 64)).numpy(),
    }
    return graph.model(sorted(set(network.shape.dilations)), network.shape.width), arrays


def _sample_values(learner: Learner, words: WordTypes, sentences: list[list[str]]) -> list[Tensor]:
    starts, lengths = extents(sentences)
    samples = []
    for batch in length_batches(lengths, 1024, np.random.default_rng(0))[:_CALIBRATION_BATCHES]:
        rows, real = padded_rows(starts[batch], lengths[batch])
        embedded, static = learner.inputs(words, rows)
        trace: list[Tensor] = []
        outputs = learner.network.encode(embedded.float(), real, trace=trace)
        inner = [values[1:][real.view(-1)] for values in trace]
        samples.append([embedded.float()[real], static[real], *inner, outputs[real]])
    return [torch.cat(values) for values in zip(*samples, strict=True)]


def _ranges(values: Tensor) -> Tensor:
    """The size that each column nearly always stays under."""
    sizes = values.abs().topk(1 + int(len(values) * _CLIPPED_SHARE), dim=0).values[-1]
    return sizes.clamp(min=float(sizes.max()) / 50 + 1e-6)


def _bytes(values: Tensor) -> NDArray[np.int8]:
    return values.round().clamp(-127, 127).to(torch.int8).numpy()


def _scale(step: float | Tensor, zero: int) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    return np.array(float(step), np.float32), np.array(zero, np.uint8)


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *operands: str | NDArray[Any], **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, names, [name := f"n{len(self._nodes)}"], **attributes))
        return name

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"c{len(self._constants)}"))
        return name

    def linear(self, name: str, layer: Any, in_steps: Tensor, in_zero: int, out_steps: Tensor, out_zero: int) -> str:
        """The file holds a layer as a convolution one word wide. An `out_zero` of 0 makes it a ReLU too."""
        padding = -len(out_steps) % 16
        weight = nn.functional.pad(layer.weight * in_steps / out_steps[:, None], (0, 0, 0, padding))
        bias = nn.functional.pad(layer.bias / out_steps, (0, padding))
        whole, scales = whole_weights(weight, 1e-4)
        return self.add(
            "QLinearConv",
            name,
            *_scale(1, in_zero),
            _bytes(whole)[..., None],
            scales.numpy(),
            np.zeros(len(scales), np.int8),
            *_scale(1, out_zero),
            (bias / scales).round().int().numpy(),
            domain="com.microsoft",
            channels_last=1,
        )

    def model(self, dilations: list[int], width: int) -> bytes:
        self._nodes[-1].output[0] = "outputs"
        inputs = [helper.make_tensor_value_info("words", TensorProto.UINT8, [1, "rows", width])]
        inputs += [helper.make_tensor_value_info(f"taps_{step}", TensorProto.INT32, ["taps"]) for step in dilations]
        output = helper.make_tensor_value_info("outputs", TensorProto.UINT8, [1, "rows", "outputs"])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
