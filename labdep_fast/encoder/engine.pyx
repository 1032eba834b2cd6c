# distutils: sources = csrc/encoder/encoder.cpp
"""The encoder at work: cleaned text in, analysed segments out."""

cimport cython
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libcpp.memory cimport make_shared

from labdep_fast.encoder.vocabulary cimport copy_text, kShapes

from labdep_fast.encoder.layout import RELATIONS
from labdep_fast.errors import InputError

cdef enum:
    MOST_LANGUAGES = 64
    MOST_LAYERS = 32
    WIDEST_DILATION = 64
    WIDEST_HIDDEN = 4096


def check_instruction_set():
    """An engine cannot be made under a wrong LABDEP_SIMD, and that is no fault of its file."""
    try:
        chosen_isa()
    except ValueError as error:
        raise InputError(str(error)) from None


cdef class Engine:
    """It uses the arrays where they lie, after checking that their shapes fit together."""

    def __init__(self, arrays, dilations, languages):
        cdef Layer layer
        self._arrays, self.languages = dict(arrays), tuple(languages)
        if not (len(dilations) <= MOST_LAYERS and 0 < len(languages) <= MOST_LANGUAGES):
            raise InputError(f"an encoder has up to {MOST_LAYERS} layers, and 1 to {MOST_LANGUAGES} languages")
        self.vocabulary = Vocabulary(arrays["characters"], arrays["buckets"], arrays["entries"])
        self.native = make_shared[CEncoder]()
        cdef CEncoder* encoder = self.native.get()
        encoder.vocabulary = self.vocabulary.tables
        encoder.network.pieces = <const uint8_t*>self._data("pieces", "uint8", (self.vocabulary.size, kWidth // 2))
        encoder.network.piece_scales = <const float*>self._data("piece_scales", "float32", (self.vocabulary.size,))
        encoder.network.shapes = <const float*>self._data("shapes", "float32", (kShapes, kWidth))
        for index, dilation in enumerate(dilations):
            layer.dilation, layer.hidden = dilation, min(len(arrays[f"read{index}.scales"]), WIDEST_HIDDEN)
            if not 0 < layer.dilation <= WIDEST_DILATION or layer.hidden % kHiddenStep:
                raise InputError(f"layer {index + 1} has dilation {dilation} and hidden width {layer.hidden}")
            layer.read = self._linear(f"read{index}", 3 * kWidth, layer.hidden)
            layer.write = self._linear(f"write{index}", layer.hidden, kWidth)
            encoder.network.layers.push_back(layer)
        encoder.network.output = self._linear("output", kWidth, kOutputs)
        encoder.prepare()
        encoder.curves.set(<const float*>self._data("curves", "float32", (kDistanceCurves, 2 * kHeadReach + 1)))
        encoder.centres = <const float*>self._data("centres", "float32", (len(languages), kLanguageWidth))
        encoder.languages = len(languages)
        if "lexicon" in arrays:
            size = len(arrays["lexicon"])
            try:
                encoder.lexicon = Lexicon(<const uint8_t*>self._data("lexicon", "uint8", (size,)), size)
            except ValueError as error:
                raise InputError(str(error)) from None

    cdef const void* _data(self, str name, str kind, tuple shape) except NULL:
        array = self._arrays[name]
        if array.dtype != kind or array.shape != shape or not array.flags.c_contiguous or not array.size:
            raise InputError(f"the encoder's {name} must be {kind} {list(shape)}, not {array.dtype} {list(array.shape)}")
        return <const void*><size_t>array.__array_interface__["data"][0]

    cdef Linear _linear(self, str name, int depth, int columns) except *:
        cdef Linear linear
        linear.weights = <const int8_t*>self._data(f"{name}.weights", "int8", (columns // 16, depth // 4, 16, 4))
        linear.scales = <const float*>self._data(f"{name}.scales", "float32", (columns,))
        linear.biases = <const float*>self._data(f"{name}.biases", "float32", (columns,))
        return linear

    cdef int analyse(self, CAnalysis* analysis) except -1 nogil:
        self.native.get().analyse(analysis[0])
        return 0

    def encode(self, texts):
        cdef vector[CAnalysis*] analyses
        cdef CAnalysis* analysis
        cdef EncodedSegment segment
        segments = []
        for text in texts:
            segment = EncodedSegment.__new__(EncodedSegment)
            segment.engine = self
            copy_text(text, segment.analysis.words.text)
            analyses.push_back(&segment.analysis)
            segments.append(segment)
        with nogil:
            for analysis in analyses:
                self.analyse(analysis)
        return segments


@cython.final
@cython.no_gc
cdef class EncodedSegment:
    """One line as the encoder reads it. It never changes."""

    def __init__(self):
        raise TypeError("an encoder makes these")

    def __len__(self):
        return self.analysis.size()

    @property
    def nbytes(self):
        return self.analysis.bytes()

    @property
    def spans(self):
        """Where each word starts and ends in the cleaned text."""
        return [(self.analysis.words.tokens[i].start, self.analysis.words.tokens[i].end) for i in range(len(self))]

    @property
    def words(self):
        text = PyUnicode_FromKindAndData(
            PyUnicode_4BYTE_KIND, self.analysis.words.text.data(), self.analysis.words.text.size()
        )
        return [text[start:end] for start, end in self.spans]

    @property
    def heads(self):
        """Each word's head as an index in the segment, or -1 for a root."""
        return [self.analysis.traits[i].head if self.analysis.traits[i].head != i else -1 for i in range(len(self))]

    @property
    def relations(self):
        return [RELATIONS[<int>self.analysis.traits[i].relation] for i in range(len(self))]

    @property
    def names(self):
        """For each word, the log-odds that it is part of a proper name."""
        return [self.analysis.traits[i].name for i in range(len(self))]

    @property
    def languages(self):
        """Those of the encoder's languages that the text may well be in."""
        mask = <object>self.analysis.languages
        return [code for index, code in enumerate(self.engine.languages) if mask >> index & 1]
