"""The built-in parser, and any other that `labdep train-parser` made."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import DATA_FOLDER, FilePath
from labdep_fast.syntax.engine import Engine
from labdep_fast.syntax.parser_file import ParserFile, damaged
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.syntax.segmenter import load_segmenter


class BuiltinParser:
    def __init__(self, path: FilePath) -> None:
        stored = ParserFile.load(path)
        settings = stored.settings
        try:
            self.lang: str = settings["lang"]
            self.has_encoder: bool = settings["has_vectors"]
            origin = "builtin" if Path(path).parent == DATA_FOLDER else "file"
            self.identity = f"{origin}-{self.lang}@{settings['digest'][:8]}"
            self._engine = Engine(
                stored.lexicon(),
                _encoder(stored.tables["network.onnx"], settings["dilations"], path),
                stored.arrays,
                tags=settings["tags"],
                relations=settings["relations"],
                dilations=settings["dilations"],
                encoder=int(settings["digest"], 16),
            )
            segmenter = settings["segmenter"]
        except ImportError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise damaged(path, error) from None
        self._segment = load_segmenter(segmenter) if segmenter else None

    def parse(self, texts: Sequence[str], nbest: int) -> list[ParsedSegment]:
        return self._engine.parse(map(self._segment, texts) if self._segment else texts, nbest)

    def reparse(self, segments: Sequence[ParsedSegment], nbest: int) -> list[ParsedSegment]:
        return self._engine.parse(segments, nbest)

    def encode(self, segments: Sequence[ParsedSegment]) -> list[ParsedSegment]:
        return self._engine.encode(segments)


def _encoder(
    network: bytes, dilations: Sequence[int], path: FilePath
) -> Callable[[NDArray[np.uint8], NDArray[np.int32]], NDArray[np.uint8]]:
    # ONNX Runtime's own builds report usage over the network unless this is set before they are loaded.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # callers bring their own threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # done at export
    options.enable_mem_pattern = False  # it would keep a plan for every batch size
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"], enable_fallback=False)
    names = ["words", *(f"taps_{dilation}" for dilation in dilations)]

    def run(inputs: NDArray[np.uint8], taps: NDArray[np.int32]) -> NDArray[np.uint8]:
        try:
            return session.run(["outputs"], dict(zip(names, (inputs, *taps), strict=True)))[0]
        except MemoryError:
            raise
        except Exception as error:
            raise damaged(path, error) from None

    return run
