"""A segment's n-best parses as CoNLL-U."""

import json
from unicodedata import is_normalized

from libcpp.string cimport string, to_string
from libcpp.vector cimport vector

from labdep_fast.syntax.segment cimport Arc, ParsedSegment, SymbolTable, kRoot, symbol_table

from labdep_fast.errors import InputError


cdef str _quoted(text):
    """A JSON string. The format wants NFC and no line breaks, so other text is escaped."""
    return json.dumps(text, ensure_ascii=not (text.isprintable() and is_normalized("NFC", text)))


def format_segment(ParsedSegment segment not None, number):
    """Return every sentence of the best parse, then of the next. The first also holds the original line."""
    cdef const SymbolTable* symbols = symbol_table()
    cdef vector[string] before_head, after_relation, text_comments
    cdef vector[int] starts = [0, *segment.sentence_ends]
    cdef vector[Arc] arcs
    cdef string out, comments, sentence_id
    cdef size_t sentence
    cdef int word

    words, lemmas, tags, feats = segment.words, segment.lemmas, segment.tags, segment.feats
    original = "" if segment.text is None else f"# segment_text = {_quoted(segment.text)}\n"
    if not words:
        # The format has no empty sentence, so a placeholder keeps the line's place for other tools too.
        return (
            f"# segment = {number}\n# rank = 1\n# logprob = 0.0\n{original}# sent_id = {number}-1-1\n# text = _\n"
            "1\t_\t_\tX\t_\t_\t0\troot\t_\tEmptySegment=Yes\n\n"
        )
    for sentence in range(starts.size() - 1):
        text_comments.push_back(f"\n# text = {' '.join(words[starts[sentence] : starts[sentence + 1]])}\n".encode())
        for word in range(starts[sentence], starts[sentence + 1]):
            position = word - starts[sentence] + 1
            columns = f"{position}\t{words[word]}\t{lemmas[word]}\t{tags[word]}\t_\t{feats[word]}\t"
            if columns.count("\t") != 6 or "\n" in columns:
                raise InputError(f"segment {number}: CoNLL-U cannot hold the tab or line break in word {position}")
            before_head.push_back(columns.encode())
            # An underscore otherwise says that the lemma is unknown.
            misc = "LiteralLemma=Yes" if lemmas[word] == "_" and words[word] != "_" else "_"
            after_relation.push_back(f"\t_\t{misc}\n".encode())

    for rank, logprob in enumerate(segment.logprobs, 1):
        arcs = segment._parse(rank - 1)
        comments = f"# segment = {number}\n# rank = {rank}\n# logprob = {logprob!r}\n".encode()
        sentence_id = f"# sent_id = {number}-{rank}-".encode()
        for sentence in range(starts.size() - 1):
            out.append(comments)
            if rank == 1 and sentence == 0:
                out.append(<string>original.encode())
            out.append(sentence_id).append(to_string(sentence + 1)).append(text_comments[sentence])
            for word in range(starts[sentence], starts[sentence + 1]):
                out.append(before_head[word])
                out.append(to_string(<int>(0 if arcs[word].head == kRoot else arcs[word].head - starts[sentence] + 1)))
                out.push_back(b"\t")
                out.append(symbols.name(arcs[word].relation)).append(after_relation[word])
            out.push_back(b"\n")
    return out.decode("utf-8")
