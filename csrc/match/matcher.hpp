// Matches every parse of a hypothesis with every parse of a reference.
//
// The parses of a segment share most of their triples, so no pair of parses is ever compared on its own. Each triple
// that both segments have is looked at once, and yields terms of the form "these hypothesis parses gain a match with
// those reference parses". Vector code adds the terms up, for 64 x 64 parses at a time.
#pragma once

#include <vector>

#include "match/full.hpp"
#include "match/lemmas.hpp"
#include "match/tile.hpp"

namespace labdep {

// Gives some types a number from 1, and all others 0.
class TypeSlots {
public:
    int add(Symbol type) {
        if (type >= slots_.size()) slots_.resize(type + 1);
        if (!slots_[type]) slots_[type] = size_++;
        return slots_[type];
    }

    int operator[](Symbol type) const { return type < slots_.size() ? slots_[type] : 0; }
    int size() const { return size_; }

private:
    std::vector<int32_t> slots_;
    int size_ = 1;
};

// Scratch space for one thread.
class Matcher {
public:
    Matcher(Partial partial, Isa isa, Pacer& pacer) : partial_(partial), isa_(isa), pacer_(pacer) {}

    // `matrix`, unless null, receives the matches of each pair of parses, as [hypothesis parses, columns].
    BestPair match(const Triples& hypothesis, const Triples& reference, const LemmaMap& lemmas,
                   int64_t* matrix = nullptr, int columns = 0) {
        match_atoms(hypothesis, reference, lemmas);
        translate(lemmas.renamed);
        if (matrix) tile_.resize(kBlockSize * kBlockSize);
        BestPair best;
        for (size_t row_block = 0; row_block < hypothesis.blocks.size(); ++row_block)
            for (size_t column_block = 0; column_block < reference.blocks.size(); ++column_block) {
                const TripleBlock &rows = hypothesis.blocks[row_block], &across = reference.blocks[column_block];
                collect(rows, rows.all, across, across.all);
                const int64_t fixed = atoms_.fixed_matches() + terms_.fixed_matches();
                BestPair pair = sum_tile(isa_, terms_, rows, matrix ? tile_.data() : nullptr);
                pair.matches += fixed;
                pair.hypothesis_rank += row_block * kBlockSize;
                pair.reference_rank += column_block * kBlockSize;
                if (pair.beats(best)) {
                    best = pair;
                    std::swap(terms_, best_terms_);
                }
                for (int row = 0; matrix && row < rows.size; ++row)
                    for (int column = 0; column < across.size; ++column)
                        matrix[(row_block * kBlockSize + row) * columns + column_block * kBlockSize + column] =
                            fixed + tile_[row * kBlockSize + column];
            }
        return best;
    }

    // After `match`: adds the best pair's matches to the slot of their type.
    void count_matches(const BestPair& best, const TypeSlots& slots, int64_t* counts) const {
        add_terms(atoms_, best, slots, counts);
        add_terms(best_terms_, best, slots, counts);
    }

    // The same, with no lemma renamed.
    void count_exact_matches(const Triples& hypothesis, const Triples& reference, const LemmaMap& lemmas,
                             const BestPair& best, const TypeSlots& slots, int64_t* counts) {
        if (!lemmas.has_synonyms) return count_matches(best, slots, counts);
        translate(lemmas.exact);
        collect(hypothesis.blocks[best.hypothesis_rank / kBlockSize], bit(best.hypothesis_rank),
                reference.blocks[best.reference_rank / kBlockSize], bit(best.reference_rank));
        add_terms(atoms_, best, slots, counts);
        add_terms(terms_, best, slots, counts);
    }

private:
    static Parses bit(int rank) { return Parses{1} << rank % kBlockSize; }

    static void add_terms(const Terms& terms, const BestPair& pair, const TypeSlots& slots, int64_t* counts) {
        const Parses hypothesis = bit(pair.hypothesis_rank), reference = bit(pair.reference_rank);
        for (const auto& term : terms.fixed) counts[slots[term.type]] += term.matches;
        for (const auto& term : terms.varying)
            counts[slots[term.type]] += bool(term.hypothesis & hypothesis) & bool(term.reference & reference);
    }

    void translate(const std::vector<int32_t>& lemmas) {
        translation_.resize(triple::kFirstLemma + lemmas.size());
        translation_[triple::kAny] = triple::kAny;
        for (size_t lemma = 0; lemma < lemmas.size(); ++lemma)
            translation_[triple::kFirstLemma + lemma] =
                lemmas[lemma] == kNoLemma ? triple::kAbsent : triple::kFirstLemma + lemmas[lemma];
    }

    // Fills `shared_`. Whether a triple is shared is as good as random, so the loops avoid branching on it.
    template <class Value>
    void join(const KeyTable<Value>& hypothesis, const KeyTable<Value>& reference) {
        const size_t size = hypothesis.entries.size();
        keys_.resize(size);
        shared_.resize(size);
        size_t candidates = 0, found = 0;
        for (size_t entry = 0; entry < size; ++entry) {
            const uint64_t key = hypothesis.entries[entry].key;
            const uint32_t head = translation_[triple::head(key)], modifier = translation_[triple::modifier(key)];
            keys_[candidates] = triple::pack(triple::type(key), head, modifier);
            shared_[candidates].hypothesis = static_cast<int32_t>(entry);
            candidates += (head != triple::kAbsent) & (modifier != triple::kAbsent);
        }
        for (size_t at = 0; at < candidates; ++at) {
            const int32_t entry = reference.find(keys_[at]);
            shared_[found] = {shared_[at].hypothesis, entry};
            found += entry >= 0;
        }
        shared_.resize(found);
        pacer_.tick(size);
    }

    void match_atoms(const Triples& hypothesis, const Triples& reference, const LemmaMap& lemmas) {
        translate(lemmas.exact);
        join(hypothesis.atoms, reference.atoms);
        atoms_.clear();
        for (const auto [h, r] : shared_) {
            const Triples::Atom& atom = hypothesis.atoms.entries[h].value;
            atoms_.fixed.emplace_back(atom.type, std::min(atom.count, reference.atoms.entries[r].value.count));
        }
    }

    void collect(const TripleBlock& hypothesis, Parses wanted_hypothesis, const TripleBlock& reference,
                 Parses wanted_reference) {
        const auto table = partial_ == Partial::kNone ? &TripleBlock::wholes : &TripleBlock::halves;
        join(hypothesis.*table, reference.*table);
        terms_.clear();
        if (partial_ == Partial::kFull)
            return full_.collect(hypothesis, wanted_hypothesis, reference, wanted_reference, shared_, terms_, pacer_);
        for (const auto [h, r] : shared_) {
            const auto& [key, tally] = (hypothesis.*table).entries[h];
            terms_.add_minimum(triple::type(key), hypothesis, tally, reference, (reference.*table).entries[r].value);
        }
    }

    Partial partial_;
    Isa isa_;
    Pacer& pacer_;
    std::vector<uint32_t> translation_;  // lemma numbers within triples, from the hypothesis's to the reference's
    std::vector<uint64_t> keys_;
    std::vector<Shared> shared_;
    std::vector<int32_t> tile_;
    Terms atoms_, terms_, best_terms_;
    FullRule full_;
};

// Adds the triples of one parse to the slot of their type.
inline void count_triples(const Segment& segment, const Triples& triples, int rank, const TypeSlots& slots,
                          int64_t* counts) {
    for (size_t at = 0; at < segment.forest.arcs.size(); ++at) {
        const Arc& arc = segment.forest.arcs[at];
        const bool counted = segment.has_arc(rank, at) & (segment.words[arc.dependent].tag != kPunct);
        counts[slots[predicate_type(arc)]] += counted * triples.per_predicate;
    }
    for (const auto& atom : triples.atoms.entries) counts[slots[atom.value.type]] += atom.value.count;
}

}  // namespace labdep
