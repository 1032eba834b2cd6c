# distutils: sources = csrc/parser/network.cpp csrc/parser/scoring.cpp csrc/parser/tokenizer.cpp csrc/parser/lexicon.cpp csrc/kbest/kbest.cpp csrc/kbest/pruning.cpp
"""Drives the built-in parser: from text to parses in compiled code, without the GIL."""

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


cdef extern from "parser/network.hpp" namespace "labdep" nogil:
    cdef struct StoredProduct:
        const int8_t* weights
        const float* scales
        const int32_t* biases
        int columns
        int depth

    cdef cppclass Network:
        Network(const uint8_t* outside, int width) except +
        void add_layer(int dilation, const StoredProduct&, const StoredProduct&, float, float, float) except +
        void set_output(const StoredProduct& output) except +


cdef extern from "parser/scoring.hpp" namespace "labdep" nogil:
    const int kVector
    const int kTags
    const int kVectorWidth
    const int kLabelWidth
    const int kMaxLabels
    const int kWordScalars

    cdef cppclass TagClass:
        string name
        Symbol tag
        Symbol feats

    cdef cppclass ParserWeights:
        const Vocabulary* vocabulary
        const Lemmatizer* lemmatizer
        uint64_t encoder
        const Network* network
        const int8_t* pieces
        const int8_t* spelling
        const float* output_scales
        const float* sides
        const float* labels
        vector[TagClass] tags
        vector[Symbol] relations
        int root_label

    cdef cppclass ParserWork:
        ParserWork(const ParserWeights& weights) except +
        WordBatch batch
        void add_words(const Segment& segment) except +
        void run_network(bint vectors) except +
        SegmentPtr parse(int segment, int nbest) except +
        EncodingPtr encode(int segment) except +


# For one run of the network: enough to repay fetching its weights, few enough to stay in the processor's cache.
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
    cdef unique_ptr[Network] network
    cdef list arrays  # keeps alive what `weights` points to
    cdef list idle  # scratch space that no call is using

    def __cinit__(self, Lexicon lexicon not None, layers, output, arrays, *, tags, relations, encoder):
        """`layers` and `output` come from `read_network`. Arrays of the wrong shape raise ValueError."""
        cdef ParserWeights* weights = &self.weights
        cdef TagClass tag_class
        self.lexicon, self.arrays, self.idle = lexicon, [], []
        weights.vocabulary, weights.lemmatizer = lexicon.vocabulary.get(), lexicon.lemmatizer.get()
        weights.encoder, weights.root_label = encoder, relations.index("root")
        outputs = (kTags + len(tags) + 15) // 16 * 16
        if not (tags and 2 <= len(relations) <= kMaxLabels and len(output.weights) == outputs):
            raise ValueError("its tags, relations or outputs are out of range")
        for tag, feats in tags:
            tag_class.name, tag_class.tag, tag_class.feats = tag.encode(), intern_symbol(tag), intern_symbol(feats)
            weights.tags.push_back(tag_class)
        weights.relations = [intern_symbol(relation) for relation in relations]
        width = len(arrays["outside"])
        self.network.reset(new Network(<uint8_t*> self._hold(arrays, "outside", np.uint8, (width,)), width))
        for dilation, read, write, (before, update, after) in layers:
            self.network.get().add_layer(dilation, self._product(read), self._product(write), before, update, after)
        self.network.get().set_output(self._product(output))
        weights.network = self.network.get()
        self.arrays.clear()  # the network has its own copies
        size, label_columns = width + kVectorWidth, (len(relations) + 63) // 64 * 64
        weights.pieces = <int8_t*> self._hold(arrays, "pieces", np.int8, (lexicon.vocabulary.get().size(), size))
        weights.spelling = <int8_t*> self._hold(arrays, "spelling", np.int8, (kShapes + kEndingBuckets, size))
        weights.output_scales = <float*> self._hold(arrays, "output_scales", np.float32, (kVector,))
        weights.sides = <float*> self._hold(arrays, "sides", np.float32, (2, kLabelWidth))
        weights.labels = <float*> self._hold(arrays, "labels", np.float32, (kLabelWidth + 1, label_columns))

    cdef StoredProduct _product(self, product) except *:
        cdef StoredProduct stored
        arrays, (columns, depth) = product._asdict(), product.weights.shape
        stored.columns, stored.depth = columns, depth
        stored.weights = <int8_t*> self._hold(arrays, "weights", np.int8, (columns, depth))
        stored.scales = <float*> self._hold(arrays, "scales", np.float32, (columns,))
        stored.biases = <int32_t*> self._hold(arrays, "biases", np.int32, (columns,))
        return stored

    cdef const void* _hold(self, arrays, str name, dtype, tuple shape) except NULL:
        array = np.require(arrays[name], requirements="CA")
        if array.dtype != dtype or array.shape != shape or not array.size:
            raise ValueError(f"its array {name!r} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
        self.arrays.append(array)
        cdef const uint8_t[::1] view = array.reshape(-1).view(np.uint8)
        return &view[0]

    def parse(self, items, int nbest, bint vectors=True):
        """Parse cleaned texts, or the words of parsed segments. With `vectors` they get their token vectors too."""
        if not 1 <= nbest <= kMaxParses:
            raise InputError(f"the number of parses must be from 1 to {kMaxParses}, not {nbest}")
        return self._run(list(items), nbest, vectors)

    def encode(self, segments):
        cdef ParsedSegment segment
        cdef list result = list(segments), lacking = []
        for index in range(len(result)):
            segment = <ParsedSegment?> result[index]
            if segment.encoding.get() == NULL or segment.encoding.get().encoder != self.weights.encoder:
                lacking.append(index)
        if lacking:
            for index, segment in zip(lacking, self._run([result[index] for index in lacking], 0, True)):
                result[index] = segment
        return result

    cdef list _run(self, list items, int nbest, bint vectors):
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
        with nogil:
            while first < texts.size():
                work.batch.clear()
                while end < texts.size() and work.batch.word_count() < BATCH_WORDS:
                    if segments[end].get():
                        work.add_words(deref(segments[end].get()))
                    else:
                        self.lexicon.tokenizer.get().add_segment(texts[end], work.batch)
                    end += 1
                work.run_network(vectors)
                for index in range(first, end):
                    if nbest:
                        segments[index] = work.parse(index - first, nbest)
                    if vectors:
                        encodings[index] = work.encode(index - first)
                first = end
        self.idle.append(holder)
        return [wrap_segment(segments[index], encodings[index]) for index in range(texts.size())]
