"""Binding of csrc/forms/graph.hpp and csrc/forms/features.hpp."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from labdep_fast.syntax.segment cimport (
    EncodingPtr, ParsedSegment, Segment, Symbol, SymbolTable, symbol_name, symbol_table, wrap_segment
)

import numpy as np


cdef extern from "forms/features.hpp" namespace "labdep::forms" nogil:
    cdef enum class Pos(unsigned char):
        pass

    cdef enum class Role(unsigned char):
        continuation

    const int kPosCount, kRelationCount, kCategoryCount, kGraphFeatureCount, kFeatureCount
    const char* const* kPosNames
    const char* const* kRoleNames

    cdef cppclass Inflection:
        Symbol* entries

    cdef cppclass Node:
        int32_t word
        Pos pos
        Inflection inflection
        bint passive

    cdef cppclass Link:
        int32_t head
        Role relation
        int32_t dependent

    cdef cppclass Placement:
        int32_t node
        Role role

    cdef cppclass Graph:
        vector[Node] nodes
        vector[Link] links
        vector[Placement] words
        Graph(const SymbolTable* symbols) except +
        void build(const Segment& segment) except +

    cdef cppclass GraphFeature:
        const char* name
        const char* description

    const GraphFeature* kGraphFeatures

    bint is_attribute(Role role)
    int head_column(Pos pos, Role relation)
    int dependent_column(Role relation, Pos pos)
    void measure(const Graph& graph, float* row)
    vector[int32_t] find_evidence(const Graph& graph, int column) except +


_POS_GLOSSES = {
    "NOUN": "nouns", "PROPN": "names", "PRON": "pronouns", "VERB": "verbs", "ADJ": "adjectives", "ADV": "adverbs",
    "NUM": "numerals", "FUNCTION": "stray function words", "OTHER": "symbols and other words",
}
_RELATION_GLOSSES = {
    "subject": "subjects", "object": "direct objects", "recipient": "indirect objects",
    "complement": "complement clauses", "controlled": "open complements", "oblique": "oblique phrases",
    "associate": "nominal modifiers", "possessor": "possessors", "quality": "adjectival modifiers",
    "modifier": "adverbial modifiers", "quantity": "quantities", "compound": "compound modifiers",
    "apposition": "appositions", "coordinate": "later conjuncts", "relative": "relative clauses",
    "circumstance": "adverbial clauses", "topic": "dislocated phrases", "aside": "asides",
    "unknown": "unclassified dependents",
}


def describe_features():
    """The name of each column that `GraphBuilder.measure` gives, in order, with its meaning."""
    cdef int column, pos, role
    features = [None] * kFeatureCount
    for column in range(kGraphFeatureCount):
        features[column] = kGraphFeatures[column].name.decode(), kGraphFeatures[column].description.decode()
    for pos in range(kPosCount):
        for role in range(kRelationCount):
            tag, relation = kPosNames[pos].decode(), kRoleNames[role].decode()
            words, dependents = _POS_GLOSSES[tag], _RELATION_GLOSSES[relation]
            features[head_column(<Pos>pos, <Role>role)] = f"{tag}_{relation}", f"{dependents} of {words}"
            features[dependent_column(<Role>role, <Pos>pos)] = f"{relation}_{tag}", f"{words} as {dependents}"
    return dict(features)


def without_vectors(ParsedSegment parsed not None):
    """The same parses less the token vectors, which take most of a segment's memory and no logical form needs."""
    return wrap_segment(parsed.segment, EncodingPtr())


@cython.final
cdef class GraphBuilder:
    """Builds the logical forms of segments' best parses, one after the other. Not to be shared between threads."""

    cdef unique_ptr[Graph] graph

    def __cinit__(self):
        self.graph.reset(new Graph(symbol_table()))

    cdef Graph* _build(self, ParsedSegment parsed) except NULL:
        if parsed is None:
            raise TypeError("expected a parsed segment, not None")
        self.graph.get().build(parsed.segment.get()[0])
        return self.graph.get()

    def measure(self, segments):
        """The features of each segment, as a float32 [segments, features] array."""
        cdef tuple batch = tuple(segments)
        matrix = np.empty((len(batch), kFeatureCount), np.float32)
        cdef float[:, ::1] rows = matrix
        cdef Py_ssize_t row
        for row in range(len(batch)):
            PyErr_CheckSignals()
            measure(self._build(batch[row])[0], &rows[row, 0])
        return matrix

    def evidence(self, ParsedSegment parsed, int column):
        """The indices of the words that add to a feature."""
        if not 0 <= column < kFeatureCount:
            raise IndexError(f"no feature number {column}")
        return set(find_evidence(self._build(parsed)[0], column))

    def parts(self, ParsedSegment parsed):
        """Nodes (word, part of speech, FEATS), arcs, function words (word, node, attribute), and continuing words."""
        cdef Graph* graph = self._build(parsed)
        cdef int index, category
        nodes, function_words, continuations = [], [], []
        for node in graph.nodes:
            entries = ["Voice=Pass"] if node.passive else []
            for category in range(kCategoryCount):
                if node.inflection.entries[category]:
                    entries.append(symbol_name(node.inflection.entries[category]))
            nodes.append((node.word, kPosNames[<int>node.pos].decode(), entries))
        for index in range(<int>graph.words.size()):
            place = graph.words[index]
            if is_attribute(place.role):
                function_words.append((index, place.node, kRoleNames[<int>place.role].decode()))
            elif place.role == Role.continuation:
                continuations.append(index)
        arcs = [(link.head, kRoleNames[<int>link.relation].decode(), link.dependent) for link in graph.links]
        return nodes, arcs, function_words, continuations
