"""CoNLL-U bytes to parsed segments.

Fifty parses of a sentence take some 60 kB, and nine lines in ten repeat the best parse's line to the byte. So the
best parse's lines are kept, and a line of a later parse is split into columns only where it differs from them.
"""

import json
import warnings

cimport cython
from libc.math cimport isfinite
from libc.stdint cimport int32_t
from libc.string cimport memchr
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from labdep_fast.syntax.segment cimport (
    EncodingPtr, Forest, ParsedSegment, SegmentBuilder, Symbol, find_bad_head, fold_lemma, intern_symbol, kMaxParses,
    kPunct, kRoot, merge_parses, utf8, wrap_segment,
)

from labdep_fast.errors import LabdepWarning
from labdep_fast.text.lines import line_error, undecodable
from labdep_fast.syntax.conllu.spaces import heads_without_spaces
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS, TOO_LONG, clean_word

cdef extern from "text/conllu.hpp" namespace "labdep::conllu" nogil:
    cdef enum:
        kId, kForm, kLemma, kTag, kFeats, kHead, kRelation, kMisc, kColumns
    string_view trim(string_view text)
    bint same(string_view text, const char* literal)
    bint is_missing(string_view column)
    bint is_ascii(string_view text)
    bint is_clean_ascii(string_view text)
    bint names_no_word(string_view word_id)
    bint split_comment(string_view line, string_view& key, string_view& value)
    string_view after_first_column(string_view line)
    int split_columns(string_view line, string_view* columns)
    long parse_count(string_view digits)
    void lower_ascii(string_view text, string& lowered) except +

cdef extern from "core/segment.hpp" nogil:
    cdef cppclass Lines "labdep::Strings":
        int size()
        string_view operator[](int index)
        void push_back(string_view line) except +
        void clear()

cdef size_t MAX_LINE_BYTES = 1 << 24
cdef size_t MAX_CHARS = MAX_SEGMENT_CHARS
cdef long ABSENT = -1

cdef enum Grouping:
    NUMBERS, LABELS, PARAGRAPHS, SENTENCES

ctypedef unordered_map[string, Symbol] Symbols

cdef struct Parse:
    vector[int32_t] heads
    vector[Symbol] relations
    double logprob
    size_t sentences


cdef str as_text(string_view text):
    return text.data()[: text.size()].decode("utf-8")


cdef bint is_blank(string_view form) except -1:
    """Every space beyond ASCII starts with one of three bytes, which spares most words the decoding."""
    return form.empty() or (<unsigned char>form[0] in (0xC2, 0xE2, 0xE3) and as_text(form).isspace())


@cython.final
cdef class SegmentReader:
    """Takes a file in pieces of any size, and returns the segments that each piece completes."""

    cdef object path
    cdef bint words_only
    cdef Grouping grouping
    cdef long line_number
    cdef string unfinished_line, key, folded
    cdef Symbols tags, feats, relations
    cdef set warned
    cdef list completed

    # The sentence being read. `parse` is null until its first word.
    cdef long segment_comment, rank_comment, first_word_line
    cdef double logprob_comment
    cdef bint declared_empty, has_lemmas, has_tags
    cdef Parse* parse
    cdef int sentence_start
    cdef bint starts_paragraph
    cdef str label, text_comment, original_comment
    cdef dict space_heads  # of the tokens that are white space, as in spaCy's output, by ID
    cdef long broken_token, broken_line  # the ID of one that is a line break, until the rest of its columns come

    # The segment being read. `parses` keeps its memory from one segment to the next.
    cdef long segment_number, segment_line
    cdef size_t parse_count, chars
    cdef vector[Parse] parses
    cdef vector[int32_t] sentence_ends
    cdef Lines best_lines
    cdef SegmentBuilder builder
    cdef bint has_spaces
    cdef str segment_label, original
    cdef list sentence_texts

    def __cinit__(self, path, bint words_only, str grouping="numbers"):
        self.path, self.words_only = path, words_only
        self.grouping = <Grouping><int>["numbers", "labels", "paragraphs", "sentences"].index(grouping)
        self.space_heads, self.sentence_texts = {}, []
        self.warned, self.completed = set(), []
        self.segment_comment = self.rank_comment = self.segment_number = ABSENT
        self.parses.resize(kMaxParses)

    def feed(self, bytes block not None):
        cdef const char* start = block
        cdef const char* end = start + len(block)
        cdef const char* newline
        while True:
            newline = <const char*>memchr(start, b"\n", end - start)
            if not newline:
                break
            if self.unfinished_line.empty():
                self.read_line(string_view(start, newline - start))
            else:
                self.unfinished_line.append(start, newline - start)
                self.read_line(string_view(self.unfinished_line.data(), self.unfinished_line.size()))
                self.unfinished_line.clear()
            start = newline + 1
        self.unfinished_line.append(start, end - start)
        if self.unfinished_line.size() > MAX_LINE_BYTES:
            raise line_error(self.path, self.line_number + 1, f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
        completed, self.completed = self.completed, []
        return completed

    def finish(self):
        completed = self.feed(b"\n\n")
        if self.broken_token:
            raise line_error(self.path, self.broken_line, "CoNLL-U has 10 columns separated by tabs, and this has 1")
        self.end_segment()
        return completed + self.completed

    cdef object error(self, str problem):
        return line_error(self.path, self.line_number, problem)

    cdef void warn_once(self, str problem) except *:
        if problem not in self.warned:
            self.warned.add(problem)
            warnings.warn(str(line_error(self.path, self.first_word_line, problem)), LabdepWarning)

    cdef int read_line(self, string_view line) except -1:
        cdef size_t word
        self.line_number += 1
        line = trim(line)
        if self.parse and self.parse != self.parses.data() and not self.has_spaces:
            word = self.parse.heads.size()
            if word < <size_t>self.sentence_ends[self.parse.sentences] and line == self.best_lines[word]:
                self.parse.heads.push_back(self.parses[0].heads[word])
                self.parse.relations.push_back(self.parses[0].relations[word])
                return 0
        if not is_ascii(line):
            try:
                as_text(line)
            except UnicodeDecodeError:
                raise undecodable(self.path, self.line_number, "utf-8") from None
        if self.broken_token:
            return 0 if line.empty() or same(line, b"_") else self.read_space(self.broken_token, line)
        if line.empty():
            return self.end_sentence()
        return self.read_comment(line) if line[0] == b"#" else self.read_word(line)

    cdef int read_comment(self, string_view line) except -1:
        cdef string_view key, value
        cdef bint has_value = split_comment(line, key, value)
        if same(key.substr(0, 6), b"newpar") or same(key.substr(0, 6), b"newdoc"):
            self.starts_paragraph |= key.size() == 6 or same(key.substr(6), b" id")
        if not has_value:
            return 0
        if same(key, b"text"):
            self.declared_empty = value.empty()
            if self.segment_comment == ABSENT and self.rank_comment <= 1:  # `parse` writes only its words there
                self.text_comment = as_text(value)
        elif same(key, b"segment_text") and self.grouping == NUMBERS:
            self.original_comment = self.unquoted(as_text(value))
        elif same(key, b"segment"):
            if self.grouping == NUMBERS:
                self.segment_comment = self.count_comment(key, value, 999_999_999)
            elif self.grouping == LABELS:
                self.label = as_text(value)
        elif same(key, b"rank"):
            self.rank_comment = self.count_comment(key, value, kMaxParses)
        elif same(key, b"logprob"):
            try:
                self.logprob_comment = float(as_text(value))
            except ValueError:
                self.logprob_comment = float("nan")
            if not isfinite(self.logprob_comment):
                raise self.error(f"logprob must be a finite number, not {as_text(value)!r}")
        return 0

    cdef str unquoted(self, str value):
        try:
            text = json.loads(value) if value.startswith('"') else None
        except ValueError:
            text = None
        if text is None:
            raise self.error("segment_text must be a JSON string")
        return text

    cdef long count_comment(self, string_view key, string_view value, long most) except -1:
        cdef long count = parse_count(value)
        if not 1 <= count <= most:
            raise self.error(f"{as_text(key)} must be a whole number from 1 to {most:,}, not {as_text(value)!r}")
        if self.parse:
            raise self.error("a blank line must end the sentence before this comment")
        return count

    cdef int read_word(self, string_view line) except -1:
        cdef string_view columns[kColumns]
        cdef int found = split_columns(line, columns)
        cdef long token = parse_count(columns[kId])
        if token > 0 and found == 1:
            self.broken_token, self.broken_line = token, self.line_number
            return 0
        if token > 0 and found > kColumns and columns[kForm].empty():  # a tab
            return self.read_space(token, after_first_column(line))
        if found != kColumns:
            raise self.error(f"CoNLL-U has 10 columns separated by tabs, and this line has {found}")
        if token < 0 and names_no_word(columns[kId]):
            return 0
        self.start_token(token, columns[kId])
        if is_blank(columns[kForm]) or same(columns[kTag], b"SPACE") or same(columns[kMisc], b"EmptySegment=Yes"):
            return self.skip_token(token, columns[kHead])
        if self.parse == self.parses.data():
            self.add_word(columns)
            self.best_lines.push_back(line)
        else:
            self.check_same_word(columns)

        cdef long head = 0 if self.words_only else parse_count(columns[kHead])
        if not self.words_only and (head < 0 or is_missing(columns[kRelation])):
            raise self.error(
                f"{as_text(columns[kForm])!r} needs a head and a relation, and has {as_text(columns[kHead])!r} and "
                f"{as_text(columns[kRelation])!r}; `labdep parse` adds them"
            )
        self.parse.heads.push_back(self.sentence_start + head - 1 if head else kRoot)
        self.parse.relations.push_back(self.symbol(self.relations, columns[kRelation], str.lower))
        return 0

    cdef int start_token(self, long token, string_view written) except -1:
        if not self.parse:
            self.start_sentence()
        cdef long expected = self.parse.heads.size() - self.sentence_start + len(self.space_heads) + 1
        if token != expected:
            raise self.error(f"expected word {expected}, not {as_text(written) or token!r}")
        return 0

    cdef int read_space(self, long token, string_view rest) except -1:
        """`rest` is what follows a form, and perhaps a lemma, of tabs or line breaks."""
        cdef string_view columns[kColumns]
        cdef int found = split_columns(rest, columns)
        if found != kColumns - kTag and found != kColumns - kLemma:
            line = self.broken_line if self.broken_token else self.line_number
            raise line_error(self.path, line, "CoNLL-U has 10 columns separated by tabs, and this line has not")
        self.broken_token = 0
        self.start_token(token, string_view())
        return self.skip_token(token, columns[kHead - (kColumns - found)])

    cdef int skip_token(self, long token, string_view head) except -1:
        self.space_heads[token] = max(parse_count(head), 0)
        self.has_spaces = True
        return 0

    cdef int renumber_without_spaces(self) except -1:
        cdef int word, start = self.sentence_start, end = self.parse.heads.size()
        cdef int32_t* heads = self.parse.heads.data()
        written = [0 if heads[word] == kRoot else heads[word] - start + 1 for word in range(start, end)]
        for word, head in enumerate(heads_without_spaces(written, self.space_heads), start):
            heads[word] = start + head - 1 if head else kRoot
        self.space_heads.clear()
        return 0

    cdef int add_word(self, const string_view* columns) except -1:
        cdef string_view form = columns[kForm], lemma = columns[kLemma], folded
        if is_missing(lemma) and not same(columns[kMisc], b"LiteralLemma=Yes"):
            lemma = form
            self.has_lemmas |= same(form, b"_")
        else:
            self.has_lemmas = True
        self.has_tags |= not is_missing(columns[kTag])
        if is_clean_ascii(form) and is_clean_ascii(lemma):
            self.chars += form.size()
            lower_ascii(lemma, self.folded)
            folded = string_view(self.folded.data(), self.folded.size())
        else:
            form_text, lemma_text = clean_word(as_text(form)) or "_", clean_word(as_text(lemma)) or "_"
            folded_text = fold_lemma(lemma_text)
            self.chars += len(form_text)
            form, lemma, folded = utf8(form_text), utf8(lemma_text), utf8(folded_text)
        if self.chars > MAX_CHARS:
            raise self.error(f"the segment is {TOO_LONG}")
        cdef bint is_untagged_punctuation = is_missing(columns[kTag]) and same(columns[kRelation], b"punct")
        cdef Symbol tag = kPunct if is_untagged_punctuation else self.symbol(self.tags, columns[kTag], str.upper)
        self.builder.add_word(form, lemma, folded, tag, self.symbol(self.feats, columns[kFeats], str))
        return 0

    cdef Symbol symbol(self, Symbols& known, string_view name, object spell) except? 0:
        self.key.assign(name.data(), name.size())
        entry = known.find(self.key)
        if entry != known.end():
            return cython.operator.dereference(entry).second
        cdef Symbol symbol
        try:
            symbol = intern_symbol(spell(as_text(name)) or "_")
        except ValueError as error:
            raise self.error(str(error)) from None
        known[self.key] = symbol
        return symbol

    cdef int check_same_word(self, const string_view* columns) except -1:
        cdef string_view best[kColumns]
        cdef size_t word = self.parse.heads.size()
        if word < <size_t>self.sentence_ends[self.parse.sentences]:
            split_columns(self.best_lines[word], best)
            if (
                columns[kForm] == best[kForm] and columns[kLemma] == best[kLemma]
                and columns[kTag] == best[kTag] and columns[kFeats] == best[kFeats]
            ):
                return 0
        raise self.error("every parse of a segment must have the words, lemmas, tags and features of rank 1")

    cdef int start_sentence(self) except -1:
        cdef size_t rank = max(self.rank_comment, 1)
        if self.segment_comment == ABSENT and self.segment_number != ABSENT:
            raise self.error("this sentence has no `# segment` comment, although those before it do")
        if self.segment_comment != self.segment_number if self.segment_comment != ABSENT else self.is_first(rank):
            self.start_segment()
        self.starts_paragraph = False
        if rank > self.parse_count + 1 or (rank > 1 and self.sentences_in(rank) >= self.sentence_ends.size()):
            raise self.error(f"a sentence of rank {rank} must follow the same sentence at each better rank")
        self.parse = &self.parses[rank - 1]
        if rank > self.parse_count:
            self.parse_count = rank
            self.parse.heads.clear()
            self.parse.relations.clear()
            self.parse.sentences = 0
            self.parse.logprob = self.logprob_comment
        self.sentence_start = self.parse.heads.size()
        self.first_word_line = self.line_number
        self.has_lemmas = self.has_tags = False
        return 0

    cdef bint is_first(self, size_t rank) except -1:
        """Whether a sentence without a number starts a segment."""
        if rank > 1 or not self.parse_count:
            return rank == 1
        if self.grouping == LABELS:
            return self.label is None or self.label != self.segment_label
        return self.grouping != PARAGRAPHS or self.starts_paragraph

    cdef size_t sentences_in(self, size_t rank) noexcept:
        return self.parses[rank - 1].sentences if rank <= self.parse_count else 0

    cdef int start_segment(self) except -1:
        self.end_segment()
        # The numbers start again from 1 where files were joined.
        cdef long expected = max(self.segment_number, 0) + 1
        if self.segment_comment > 1 and self.segment_comment != expected:
            raise self.error(f"expected segment {expected}, not {self.segment_comment}")
        self.segment_number = self.segment_comment
        self.segment_line = self.line_number
        self.segment_label = self.label
        return 0

    cdef int end_sentence(self) except -1:
        if not self.parse and (self.declared_empty or self.segment_comment != ABSENT or self.label is not None):
            self.start_sentence()
        if self.space_heads:
            self.renumber_without_spaces()
        if self.original_comment is not None:
            self.original = self.original_comment
        if self.parse and self.parse.heads.size() > <size_t>self.sentence_start:
            self.add_sentence()
        self.parse = NULL
        self.segment_comment = self.rank_comment = ABSENT
        self.logprob_comment = 0
        self.declared_empty = False
        self.label = self.text_comment = self.original_comment = None
        return 0

    cdef int add_sentence(self) except -1:
        cdef int end = self.parse.heads.size()
        if self.parse == self.parses.data():
            self.builder.end_sentence()
            self.sentence_ends.push_back(end)
            self.sentence_texts.append(self.text_comment)
            if not self.has_lemmas and not self.words_only:
                self.warn_once("no lemmas, so the word forms are used")
            if not self.has_tags and not self.words_only:
                self.warn_once("no UPOS tags, so synonyms do not count")
        elif end != self.sentence_ends[self.parse.sentences]:
            raise line_error(self.path, self.first_word_line, "this sentence has fewer words than it has at rank 1")
        self.parse.sentences += 1
        cdef int bad = find_bad_head(self.parse.heads.data(), self.sentence_start, end)
        if bad >= 0:
            problem = f"the head of word {bad - self.sentence_start + 1} is outside this sentence or part of a cycle"
            raise line_error(self.path, self.first_word_line, problem)
        return 0

    cdef int end_segment(self) except -1:
        cdef vector[int32_t] heads
        cdef vector[Symbol] relations
        cdef vector[double] logprobs
        cdef Parse* parse
        cdef size_t rank
        if not self.parse_count:
            return 0
        for rank in range(self.parse_count):
            parse = &self.parses[rank]
            if parse.sentences != self.sentence_ends.size():
                problem = f"this segment has fewer sentences at rank {rank + 1} than at rank 1"
                raise line_error(self.path, self.segment_line, problem)
            heads.insert(heads.end(), parse.heads.begin(), parse.heads.end())
            relations.insert(relations.end(), parse.relations.begin(), parse.relations.end())
            logprobs.push_back(parse.logprob)
        cdef Forest forest = merge_parses(
            heads.data(), relations.data(), logprobs.data(), self.parse_count, self.best_lines.size()
        )
        cdef ParsedSegment segment = wrap_segment(self.builder.finish(forest), EncodingPtr())
        segment.text = self.original
        if self.original is None and self.sentence_texts and all(self.sentence_texts):
            segment.text = " ".join(self.sentence_texts)
        if segment.text is not None and len(segment.text) > MAX_SEGMENT_CHARS:
            raise line_error(self.path, self.segment_line, f"the segment is {TOO_LONG}")
        self.completed.append(segment)
        self.original, self.sentence_texts, self.has_spaces = None, [], False
        self.parse_count = self.chars = 0
        self.sentence_ends.clear()
        self.best_lines.clear()
        return 0
