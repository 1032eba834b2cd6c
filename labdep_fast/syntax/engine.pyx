# distutils: sources = csrc/parser/scoring.cpp csrc/parser/tokenizer.cpp csrc/parser/lexicon.cpp csrc/kbest/kbest.cpp csrc/kbest/pruning.cpp
"""Drives the built-in parser: compiled code before and after each call to the encoder, without the GIL."""

from cython.operator cimport dereference as deref
from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector

from labdep_fast.syntax.lexicon cimport Lemmatizer, Lexicon, Vocabulary, WordBatch, kEndingBuckets, kShapes
from labdep_fast.syntax.segment cimport (
    EncodingPtr, ParsedSegment, Segment, SegmentPtr, Symbol, intern_symbol, kMaxParses, wrap_segment
)

import numpy as np

from labdep_fast.errors import InputError


cdef extern from "parser/scoring.hpp" namespace "labdep" nogil:
    const int kVector
    const int kTags
    const int kVectorWidth
    const int kLabelWidth
    const int kMaxLabels
    const int kMaxSentenceWords
    const int kWordScalars

    cdef cppclass TagClass:
        string name
        Symbol tag
        Symbol feats

    cdef cppclass ParserWeights:
        const Vocabulary* vocabulary
        const Lemmatizer* lemmatizer
        uint64_t encoder
        int width
        int outputs
        const int8_t* pieces
        const int8_t* spelling
        const uint8_t* outside
        const float* output_scales
        const float* sides
        const float* labels
        vector[int] dilations
        vector[TagClass] tags
        vector[Symbol] relations
        int root_label

    cdef cppclass ParserWork:
        ParserWork(const ParserWeights& weights) except +
        WordBatch batch
        void add_words(const Segment& segment) except +
        void embed(uint8_t* inputs, int32_t* taps) except +
        SegmentPtr parse(int segment, const uint8_t* outputs, int nbest) except +
        EncodingPtr encode(int segment, const uint8_t* outputs) except +


# For one call to the encoder: enough to hide the cost of the call, few enough to stay in the processor's cache.
cdef size_t BATCH_WORDS = 768


def token_vectors(ParsedSegment segment not None):
    """Each word's vector, of length 1, and its costs of going unmatched in a hypothesis and in a reference."""
    if segment.encoding.get() == NULL:
        raise InputError("this segment has no token vectors: pass it through a built-in parser's `encode`")
    scalars = np.array(segment.encoding.get().scalars, np.float32).reshape(-1, kWordScalars)
    vectors = np.array(segment.encoding.get().vectors, np.float32).reshape(-1, kVectorWidth)
    return vectors * scalars[:, :1], scalars[:, 1:]


cdef class _Work:
    cdef unique_ptr[ParserWork] work


cdef class Engine:
    cdef ParserWeights weights
    cdef Lexicon lexicon
    cdef object run_encoder
    cdef list arrays  # keeps alive what `weights` points to
    cdef list idle  # scratch space that no call is using

    def __cinit__(self, Lexicon lexicon not None, run_encoder, arrays, *, tags, relations, dilations, encoder):
        """`run_encoder(inputs, taps)` gives the outputs. Arrays of the wrong shape raise ValueError."""
        cdef ParserWeights* weights = &self.weights
        cdef TagClass tag_class
        self.lexicon, self.run_encoder, self.arrays, self.idle = lexicon, run_encoder, [], []
        weights.vocabulary, weights.lemmatizer = lexicon.vocabulary.get(), lexicon.lemmatizer.get()
        weights.encoder, weights.dilations, weights.root_label = encoder, dilations, relations.index("root")
        if not (tags and 2 <= len(relations) <= kMaxLabels and 0 < min(dilations) <= max(dilations) < kMaxSentenceWords):
            raise ValueError("its tags, relations or layers are out of range")
        for tag, feats in tags:
            tag_class.name, tag_class.tag, tag_class.feats = tag.encode(), intern_symbol(tag), intern_symbol(feats)
            weights.tags.push_back(tag_class)
        weights.relations = [intern_symbol(relation) for relation in relations]
        weights.width = len(arrays["outside"])
        weights.outputs = (kTags + len(tags) + 15) // 16 * 16
        size, label_columns = weights.width + kVectorWidth, (len(relations) + 63) // 64 * 64
        weights.pieces = <int8_t*> self._hold(arrays, "pieces", np.int8, (lexicon.vocabulary.get().size(), size))
        weights.spelling = <int8_t*> self._hold(arrays, "spelling", np.int8, (kShapes + kEndingBuckets, size))
        weights.outside = <uint8_t*> self._hold(arrays, "outside", np.uint8, (weights.width,))
        weights.output_scales = <float*> self._hold(arrays, "output_scales", np.float32, (kVector,))
        weights.sides = <float*> self._hold(arrays, "sides", np.float32, (2, kLabelWidth))
        weights.labels = <float*> self._hold(arrays, "labels", np.float32, (kLabelWidth + 1, label_columns))

    cdef const void* _hold(self, arrays, str name, dtype, tuple shape) except NULL:
        array = np.require(arrays[name], requirements="CA")
        if array.dtype != dtype or array.shape != shape or not array.size:
            raise ValueError(f"its array {name!r} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
        self.arrays.append(array)
        cdef const uint8_t[::1] view = array.reshape(-1).view(np.uint8)
        return &view[0]

    def parse(self, items, int nbest):
        """Parse cleaned texts, or the words of parsed segments."""
        if not 1 <= nbest <= kMaxParses:
            raise InputError(f"the number of parses must be from 1 to {kMaxParses}, not {nbest}")
        return self._run(list(items), nbest)

    def encode(self, segments):
        cdef ParsedSegment segment
        cdef list result = list(segments), lacking = []
        for index in range(len(result)):
            segment = <ParsedSegment?> result[index]
            if segment.encoding.get() == NULL or segment.encoding.get().encoder != self.weights.encoder:
                lacking.append(index)
        if lacking:
            for index, segment in zip(lacking, self._run([result[index] for index in lacking], 0)):
                result[index] = segment
        return result

    cdef list _run(self, list items, int nbest):
        """With `nbest` 0 the items are segments, and keep their parses."""
        cdef vector[string_view] texts = vector[string_view](len(items))
        cdef vector[SegmentPtr] segments = vector[SegmentPtr](len(items))
        cdef vector[EncodingPtr] encodings = vector[EncodingPtr](len(items))
        cdef size_t first = 0, end = 0, index
        cdef list encoded = [item.encode() if isinstance(item, str) else None for item in items]
        for index in range(texts.size()):
            if encoded[index] is None:
                segments[index] = (<ParsedSegment?> items[index]).segment
            else:
                texts[index] = string_view(<bytes> encoded[index], len(<bytes> encoded[index]))

        cdef _Work holder = self.idle.pop() if self.idle else _Work()
        if not holder.work:
            holder.work.reset(new ParserWork(self.weights))
        cdef ParserWork* work = holder.work.get()
        cdef const uint8_t[:, :, ::1] outputs
        while first < texts.size():
            with nogil:
                work.batch.clear()
                while end < texts.size() and work.batch.word_count() < BATCH_WORDS:
                    if segments[end].get():
                        work.add_words(deref(segments[end].get()))
                    else:
                        self.lexicon.tokenizer.get().add_segment(texts[end], work.batch)
                    end += 1
            outputs = self._encoder_outputs(work)
            with nogil:
                for index in range(first, end):
                    if nbest:
                        segments[index] = work.parse(index - first, &outputs[0, 0, 0], nbest)
                    encodings[index] = work.encode(index - first, &outputs[0, 0, 0])
            first = end
        self.idle.append(holder)
        return [wrap_segment(segments[index], encodings[index]) for index in range(texts.size())]

    cdef _encoder_outputs(self, ParserWork* work):
        rows = work.batch.word_count() + 1
        inputs = np.empty((1, rows, self.weights.width), np.uint8)
        taps = np.empty((self.weights.dilations.size(), 3 * rows), np.int32)
        cdef uint8_t[:, :, ::1] input_view = inputs
        cdef int32_t[:, ::1] tap_view = taps
        with nogil:
            work.embed(&input_view[0, 0, 0], &tap_view[0, 0])
        outputs = self.run_encoder(inputs, taps)
        if outputs.shape != (1, rows, self.weights.outputs) or outputs.dtype != np.uint8:
            raise InputError("the parser's network does not fit its tables")
        return outputs
