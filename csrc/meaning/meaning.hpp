// Finds errors of meaning. docs/how-it-works/meaning.md gives the design.
//
// Each segment is turned into marks once, by a lexicon and a number reader. For a pair, marks are matched by value, and
// one that is left over conflicts with a leftover in the same slot, or with its own absence. A conflict weighs 1 only
// where the words around it are aligned. Every search has a fixed reach, so time is linear in length.
#pragma once

#include "core/scratch.hpp"
#include "meaning/edits.hpp"
#include "meaning/loops.hpp"
#include "meaning/markup.hpp"
#include "meaning/negation.hpp"
#include "meaning/number_conflicts.hpp"
#include "meaning/numbers.hpp"
#include "meaning/phrases.hpp"
#include "meaning/roles.hpp"
#include "meaning/substitutions.hpp"
#include "meaning/untranslated.hpp"

namespace labdep::meaning {

// In an unspaced script a name is a run of pieces, and its first piece holds the mark.
inline void mark_names(encoder::Analysis& segment) {
    const encoder::Words& words = segment.words;
    const auto may_be_name = [&](int at) { return segment.traits[at].name > kLeastNameOdds && segment.marks.words[at].is(Word::kContent); };
    const auto initial = [&](int at) { return words.letters[words.tokens[at].first]; };
    for (int at = 0; at < segment.size(); ++at) {
        Word& word = segment.marks.words[at];
        if (!may_be_name(at) && !word.named) continue;
        if (!words.tokens[at].capitals && script_of(initial(at)) < kFirstCaselessScript) continue;
        word.flags |= Word::kName;
        if (words.tokens[at].kind != encoder::Kind::kUnspaced || word.named) continue;
        int end = at + 1;
        while (end < std::min(segment.size(), at + 8) && words.tokens[end].kind == encoder::Kind::kUnspaced && !segment.marks.words[end].named &&
               (is_katakana(initial(at)) ? is_katakana(initial(end)) : may_be_name(end)))
            ++end;
        word.length = static_cast<uint8_t>(end - at);
        at = end - 1;
    }
}

// Call it once the segment's words, traits and languages are filled in.
inline void read_marks(const Lexicon& lexicon, encoder::Analysis& segment) {
    struct Readers {
        PhraseReader phrases;
        LoopReader loops;
    };
    const Borrowed<Readers> own(segment.words.text.size());
    Readers& readers = *own;
    segment.marks.clear();
    NumberReader(lexicon, readers.phrases.read(lexicon, segment), segment).read();
    mark_names(segment);
    for (int word = 0; word < segment.size(); ++word)
        segment.marks.words[word].given_role = static_cast<uint8_t>(segment.marks.role_of({word, word + 1}));
    read_markup(segment.words, segment.marks);
    readers.loops.read(segment.words, segment.marks);
}

inline void find_conflicts(const Lexicon& lexicon, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
                           const faults::Alignment& alignment, Findings& findings) {
    Pair pair(lexicon, hypothesis, reference, alignment, findings);
    if (!hypothesis.size() || !reference.size()) return;
    // Each rule settles the words that it explains, so "from" and "to" that changed places are not opposites as well.
    find_loops(pair);
    MarkupConflicts(pair).find();
    NumberConflicts(pair).find();
    Roles(pair).find();
    Substitutions(pair).find();
    Negations(pair).find();
    Untranslated(pair).find();
    Edits(pair).find();
}

}  // namespace labdep::meaning
