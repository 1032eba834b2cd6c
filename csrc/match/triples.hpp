// A segment's triples as integers, each stored once with how often each parse has it.
#pragma once

#include <array>
#include <stdexcept>
#include <vector>

#include "match/key_table.hpp"
#include "core/segment.hpp"

namespace labdep {

enum class Partial { kNone, kHalf, kFull };

// A bit for each parse of a block.
using Parses = uint64_t;
constexpr int kBlockSize = 64;

// A triple is packed as (type, head, modifier), with lemmas numbered from kFirstLemma.
namespace triple {

constexpr int kLemmaBits = (64 - SymbolTable::kSymbolBits) / 2;
constexpr uint32_t kLemmaMask = (1 << kLemmaBits) - 1;
constexpr uint32_t kAbsent = 0;  // a lemma that the other segment lacks
constexpr uint32_t kAny = 1;     // the * of a half triple
constexpr uint32_t kFirstLemma = 2;

inline uint64_t pack(Symbol type, uint64_t head, uint64_t modifier) {
    return (uint64_t{type} << kLemmaBits | head) << kLemmaBits | modifier;
}
inline Symbol type(uint64_t key) { return static_cast<Symbol>(key >> 2 * kLemmaBits); }
inline uint32_t head(uint64_t key) { return key >> kLemmaBits & kLemmaMask; }
inline uint32_t modifier(uint64_t key) { return key & kLemmaMask; }

}  // namespace triple

inline Symbol predicate_type(const Arc& arc) { return arc.head == kRoot ? kRootRelation : arc.relation; }

// Calls `visit` with the type of each triple of each parse, and whether it is a predicate triple.
template <class Visit>
void visit_types(const Segment& segment, const SymbolTable& symbols, Visit visit) {
    for (const Arc& arc : segment.forest.arcs)
        if (segment.words[arc.dependent].tag != kPunct) visit(predicate_type(arc), true);
    for (const Word& word : segment.words)
        if (word.tag != kPunct)
            for (const Feature& feature : symbols.features(word.feats)) visit(feature.type, false);
}

// How often each parse has something: `base` times, and once more for each level that lists the parse.
struct Tally {
    int32_t base = 0;
    int32_t level = 0;  // the first of a chain in TripleBlock::levels, each a subset of the one before; 0 for none
};

// The predicate triples of up to 64 parses.
struct TripleBlock {
    struct Level {
        Parses parses;
        int32_t next;
    };

    int size = 0;
    Parses all = 0;
    std::vector<Level> levels;
    KeyTable<Tally> wholes;  // under `none` and `full`
    KeyTable<Tally> halves;  // under `half` and `full`
    // Under `full`, by entry number:
    std::vector<std::array<int32_t, 2>> halves_of_whole;
    std::vector<int32_t> wholes_with_half;  // how many

    void build(const Segment& segment, int block, Partial partial) {
        const auto& arcs = segment.forest.arcs;
        size = std::min(kBlockSize, segment.forest.size() - block * kBlockSize);
        all = ~Parses{0} >> (kBlockSize - size);
        levels.assign(1, {});
        wholes.reset(partial == Partial::kHalf ? 0 : arcs.size());
        halves.reset(partial == Partial::kNone ? 0 : 2 * arcs.size());
        halves_of_whole.clear();
        for (size_t at = 0; at < arcs.size(); ++at) {
            const Arc& arc = arcs[at];
            const Parses parses = segment.mask(at)[block];
            if (!parses || segment.words[arc.dependent].tag == kPunct) continue;
            const Symbol type = predicate_type(arc);
            const uint32_t modifier = triple::kFirstLemma + segment.words[arc.dependent].lemma;
            const uint32_t head = arc.head == kRoot ? modifier : triple::kFirstLemma + segment.words[arc.head].lemma;
            if (partial != Partial::kHalf) count(wholes, triple::pack(type, head, modifier), parses);
            if (partial == Partial::kNone) continue;
            const int32_t head_half = count(halves, triple::pack(type, head, triple::kAny), parses);
            const int32_t modifier_half = count(halves, triple::pack(type, triple::kAny, modifier), parses);
            if (halves_of_whole.size() < wholes.entries.size())
                halves_of_whole.emplace_back() = {head_half, modifier_half};
        }
        wholes_with_half.assign(partial == Partial::kFull ? halves.entries.size() : 0, 0);
        for (const auto& both : halves_of_whole)
            for (int32_t half : both) ++wholes_with_half[half];
    }

private:
    int32_t count(KeyTable<Tally>& table, uint64_t key, Parses parses) {
        const int32_t entry = table.insert(key);
        Tally& tally = table.entries[entry].value;
        if (parses == all) {
            ++tally.base;
            return entry;
        }
        int32_t* link = &tally.level;
        for (; parses && *link; link = &levels[*link].next) {
            const Parses carry = levels[*link].parses & parses;
            levels[*link].parses |= parses;
            parses = carry;
        }
        if (parses) {
            *link = static_cast<int32_t>(levels.size());
            levels.emplace_back().parses = parses;
        }
        // Keeps the chain short however often a word repeats.
        if (levels[tally.level].parses == all) tally = {tally.base + 1, levels[tally.level].next};
        return entry;
    }
};

struct Triples {
    struct Atom {
        Symbol type;
        int32_t count;
    };

    std::vector<TripleBlock> blocks;
    KeyTable<Atom> atoms;  // atomic triples, packed as (FEATS entry, kAny, lemma)
    int per_predicate = 1;
    int64_t size = 0;  // the same in every parse

    void build(const Segment& segment, Partial partial, const SymbolTable& symbols) {
        if (segment.words.size() > triple::kLemmaMask - triple::kFirstLemma)
            throw std::invalid_argument("a segment of more than four million words cannot be matched");
        blocks.resize(segment.forest.blocks());
        for (int block = 0; block < segment.forest.blocks(); ++block) blocks[block].build(segment, block, partial);
        size_t features = 0;
        for (const Word& word : segment.words) features += symbols.features(word.feats).size();
        atoms.reset(features);
        per_predicate = partial == Partial::kHalf ? 2 : 1;
        size = 0;
        for (const Word& word : segment.words) {
            if (word.tag == kPunct) continue;
            size += per_predicate + symbols.features(word.feats).size();
            for (const Feature& feature : symbols.features(word.feats)) {
                Atom& atom = atoms[triple::pack(feature.entry, triple::kAny, triple::kFirstLemma + word.lemma)];
                atom = {feature.type, atom.count + 1};
            }
        }
    }
};

}  // namespace labdep
