// Finds errors of meaning. docs/how-it-works/meaning.md gives the design.
//
// Each segment is turned into marks once, by a lexicon and a number reader. For a pair, marks are matched by value, and
// one that is left over conflicts with a leftover in the same slot, or with its own absence. A conflict weighs 1 only
// where the words around it are aligned. Every search has a fixed reach, so time is linear in length.
#pragma once

#include "meaning/loops.hpp"
#include "meaning/markup.hpp"
#include "meaning/negation.hpp"
#include "meaning/number_conflicts.hpp"
#include "meaning/numbers.hpp"
#include "meaning/phrases.hpp"
#include "meaning/roles.hpp"
#include "meaning/substitutions.hpp"

namespace labdep::meaning {

inline void mark_names(encoder::Analysis& segment) {
    for (int at = 0; at < segment.size(); ++at) {
        Word& word = segment.marks.words[at];
        if (!word.is(Word::kContent) || (segment.traits[at].name <= -1 && !word.named)) continue;
        const encoder::Token& token = segment.words.tokens[at];
        if (token.capitals || script_of(segment.words.letters[token.first]) > 2) word.flags |= Word::kName;
    }
}

// Call it once the segment's words, traits and languages are filled in.
inline void read_marks(const Lexicon& lexicon, encoder::Analysis& segment) {
    struct Readers {
        PhraseReader phrases;
        LoopReader loops;
    };
    static thread_local Readers own;
    Readers& readers = own;
    segment.marks.clear();
    NumberReader(lexicon, readers.phrases.read(lexicon, segment), segment).read();
    mark_names(segment);
    read_markup(segment.words, segment.marks);
    readers.loops.read(segment.words, segment.marks);
}

inline void find_conflicts(const Lexicon& lexicon, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
                           const faults::Alignment& alignment, Findings& findings) {
    Pair pair(lexicon, hypothesis, reference, alignment, findings);
    findings.conflicts.clear();
    for (int side : {kHypothesis, kReference}) findings.excused[side].assign(pair.size(side), 0), findings.settled[side].assign(pair.size(side), 0);
    if (!hypothesis.size() || !reference.size()) return;
    // Each rule settles the words that it explains, so "from" and "to" that changed places are not opposites as well.
    find_loops(pair);
    MarkupConflicts(pair).find();
    NumberConflicts(pair).find();
    Roles(pair).find();
    Substitutions(pair).find();
    Negations(pair).find();
}

}  // namespace labdep::meaning
