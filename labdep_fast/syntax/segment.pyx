"""A segment's words and n-best parses, as one Python object."""

from unicodedata import normalize

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.math cimport isfinite

from labdep_fast.errors import InputError

MAX_PARSES = kMaxParses

# Never freed: threads may still be reading it while the interpreter shuts down.
cdef SymbolTable* _table = new SymbolTable()
cdef list _names = []
cdef SegmentPtr _empty = empty_segment()


cdef const SymbolTable* symbol_table() noexcept nogil:
    return _table


cdef string_view utf8(object text) except *:
    cdef Py_ssize_t size = 0
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, &size)
    return string_view(data, size)


cpdef Symbol intern_symbol(str name) except? 0:
    """Return the process-wide number of a tag, relation or FEATS string."""
    return _table.intern(utf8(name))


cdef str symbol_name(Symbol symbol):
    while <size_t>len(_names) <= symbol:
        _names.append(_table.name(len(_names)).decode("utf-8"))
    return _names[symbol]


cpdef str fold_lemma(str lemma):
    """Return the lemma as it is compared."""
    return normalize("NFC", lemma).lower()


cdef list _decode(const Strings& strings):
    return [PyUnicode_DecodeUTF8(strings[i].data(), strings[i].size(), NULL) for i in range(strings.size())]


cdef ParsedSegment wrap_segment(SegmentPtr segment, EncodingPtr encoding):
    cdef ParsedSegment parsed = ParsedSegment.__new__(ParsedSegment)
    parsed.segment = segment
    parsed.encoding = encoding
    return parsed


cdef Forest _checked_forest(list words, list sentence_ends, list heads, list relations, list logprobs) except *:
    cdef int size = len(words), parses = len(heads), rank, start, bad
    cdef vector[int32_t] flat_heads
    cdef vector[Symbol] flat_relations
    cdef vector[double] scores = logprobs
    if not (1 <= parses <= kMaxParses and len(relations) == len(logprobs) == parses):
        raise InputError(
            f"a segment needs 1 to {kMaxParses} parses, each with heads, relations and a log-probability; "
            f"got {parses}, {len(relations)} and {len(logprobs)}"
        )
    for rank in range(parses):
        for head in heads[rank]:
            flat_heads.push_back(head if kRoot <= head < size else size)
        for relation in relations[rank]:
            flat_relations.push_back(intern_symbol(relation))
        if not flat_heads.size() == flat_relations.size() == <size_t>(rank + 1) * size:
            raise InputError(f"parse {rank + 1} needs one head and one relation for each of {size} words")
        if not isfinite(scores[rank]):
            raise InputError(f"parse {rank + 1} has the log-probability {scores[rank]}")
        start = 0
        for end in sentence_ends:
            bad = find_bad_head(flat_heads.data() + <size_t>rank * size, start, end)
            if bad >= 0:
                raise InputError(
                    f"the head of word {bad - start + 1} ({words[bad]!r}) is outside its sentence or part of a cycle"
                )
            start = end
    return merge_parses(flat_heads.data(), flat_relations.data(), scores.data(), parses, size)


@cython.final
cdef class ParsedSegment:
    """One line of text with its n-best parses. It never changes. `ParsedSegment()` is the empty segment.

    `text` is the line as it was given, before any cleaning, or None where only the words are known.
    """

    def __cinit__(self):
        self.segment = _empty

    @staticmethod
    def from_parses(words, lemmas, tags, feats, heads, relations, sentence_ends=None, logprobs=None, text=None):
        """Build a segment from a value per word, and a row of `heads` and of `relations` per parse, best first.

        A head is the index of a word in the segment, or -1 for a root. Without `sentence_ends` there is one sentence.
        `text` is the line that the words came from.
        """
        cdef SegmentBuilder builder
        cdef Py_ssize_t start = 0
        words, lemmas, tags, feats, heads = list(words), list(lemmas), list(tags), list(feats), list(heads)
        if not len(words) == len(lemmas) == len(tags) == len(feats):
            raise InputError(f"got {len(words)} words, {len(lemmas)} lemmas, {len(tags)} tags and {len(feats)} feats")
        if sentence_ends is None:
            sentence_ends = [len(words)] if words else []
        ends = [int(end) for end in sentence_ends]
        if ends != sorted(set(ends)) or min(ends, default=1) < 1 or max(ends, default=0) != len(words):
            raise InputError(f"sentence ends must rise to the number of words, {len(words)}; got {ends}")
        for end in ends:
            for word in range(start, end):
                folded = fold_lemma(lemmas[word])
                builder.add_word(
                    utf8(words[word]), utf8(lemmas[word]), utf8(folded),
                    intern_symbol(tags[word]), intern_symbol(feats[word]),
                )
            builder.end_sentence()
            start = end
        logprobs = [0.0] * len(heads) if logprobs is None else list(logprobs)
        cdef Forest forest = _checked_forest(words, ends, heads, list(relations), logprobs)
        return wrap_segment(builder.finish(forest), EncodingPtr()).with_text(text)

    def __len__(self):
        return self.segment.get().size()

    def __repr__(self):
        return f"<ParsedSegment {' '.join(self.words)!r}, {self.nbest}-best>"

    def __reduce__(self):
        # Token vectors stay behind: a parser computes them again from the words.
        ranks = range(self.nbest)
        heads, relations = [self.heads(rank) for rank in ranks], [self.relations(rank) for rank in ranks]
        columns = self.words, self.lemmas, self.tags, self.feats
        return ParsedSegment.from_parses, (*columns, heads, relations, self.sentence_ends, self.logprobs, self.text)

    @property
    def words(self):
        return _decode(self.segment.get().forms)

    @property
    def lemmas(self):
        return _decode(self.segment.get().written_lemmas)

    @property
    def tags(self):
        return [symbol_name(self.segment.get().words[i].tag) for i in range(self.segment.get().size())]

    @property
    def feats(self):
        return [symbol_name(self.segment.get().words[i].feats) for i in range(self.segment.get().size())]

    @property
    def sentence_ends(self):
        """The index after each sentence's last word."""
        return self.segment.get().sentence_ends

    @property
    def nbest(self):
        """The number of parses, at least 1."""
        return self.segment.get().forest.size()

    @property
    def logprobs(self):
        return self.segment.get().forest.logprobs

    @property
    def nbytes(self):
        """The memory held, token vectors included."""
        return self.segment.get().bytes() + (self.encoding.get().bytes() if self.encoding.get() else 0)

    cdef vector[Arc] _parse(self, int rank) except *:
        cdef vector[Arc] arcs
        if not 0 <= rank < self.segment.get().forest.size():
            raise IndexError(f"no parse of rank {rank} among {self.nbest}")
        arcs.resize(self.segment.get().size())
        self.segment.get().read_parse(rank, arcs.data())
        return arcs

    def heads(self, int rank=0):
        """Each word's head as an index in the segment, or -1 for a root."""
        cdef vector[Arc] arcs = self._parse(rank)
        return [arcs[i].head for i in range(arcs.size())]

    def relations(self, int rank=0):
        cdef vector[Arc] arcs = self._parse(rank)
        return [symbol_name(arcs[i].relation) for i in range(arcs.size())]

    def same_words(self, ParsedSegment other not None):
        return self.segment.get().same_words(other.segment.get()[0])

    def truncated(self, int k):
        """Return the segment with at most its `k` best parses."""
        if k < 1:
            raise InputError(f"a segment keeps at least one parse, not {k}")
        if k >= self.segment.get().forest.size():
            return self
        return wrap_segment(keep_best_parses(self.segment.get()[0], k), self.encoding).with_text(self.text)

    def with_text(self, text):
        """Return the segment with `text` as the line that it came from."""
        if text is self.text:
            return self
        if not (text is None or isinstance(text, str)):
            raise InputError(f"a segment's text must be a string, not {type(text).__name__}")
        cdef ParsedSegment copy = wrap_segment(self.segment, self.encoding)
        copy.text = text
        return copy
