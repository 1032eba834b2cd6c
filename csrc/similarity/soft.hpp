// Words and triples matched softly, through token vectors.
//
// Each word pays its cost, which the encoder gives, times its distance from its partner. A triple is as close as its
// modifier and its head both are.
#pragma once

#include "similarity/alignment.hpp"
#include "similarity/values.hpp"

namespace labdep {

struct SoftProfile {
    enum Role : int32_t { kNoRole, kAgent, kPatient };
    struct Node {
        int32_t head;  // in the best parse; a root's is itself
        Symbol relation;
        Role role;
        float costs[2];
    };

    TokenVectors vectors;
    std::vector<Node> nodes;

    // A passive's subject is a patient, so that changing the voice changes no role.
    static Role role(std::string_view relation) {
        if (relation == "nsubj" || relation == "obl:agent") return kAgent;
        return relation == "obj" || relation == "nsubj:pass" ? kPatient : kNoRole;
    }

    void build(const Segment& segment, const Encoding* encoding, const SymbolTable& symbols) {
        if (!encoding) throw std::invalid_argument("soft matching needs token vectors from a built-in parser");
        vectors.build(*encoding, segment.size());
        nodes.clear();
        for (const Arc& arc : segment.forest.arcs) {
            if (arc.dependent < static_cast<int>(nodes.size())) continue;
            const float* scalars = &encoding->scalars[arc.dependent * kWordScalars];
            nodes.push_back({arc.head == kRoot ? arc.dependent : arc.head, arc.relation,
                             role(symbols.name(arc.relation)), {scalars[kHypothesisCost], scalars[kReferenceCost]}});
        }
    }
};

struct CompareSoftly {
    template <Isa isa>
    static LABDEP_INLINE void run(const SoftProfile& hypothesis, const SoftProfile& reference, Alignment& alignment,
                                  Pacer& pacer, double* values) {
        const int words = reference.vectors.size;
        if (!hypothesis.vectors.size || !words) {
            std::fill(values + kSoft, values + kValues, hypothesis.vectors.size == words);
            return;
        }
        alignment.find<isa>(hypothesis.vectors, reference.vectors, pacer);
        for (int side = 0; side < 2; ++side) {
            const SoftProfile &own = side ? reference : hypothesis, &other = side ? hypothesis : reference;
            const Partner* partners = (side ? alignment.of_reference : alignment.of_hypothesis).data();
            const Partner* returns = (side ? alignment.of_hypothesis : alignment.of_reference).data();
            float soft = 0, squared = 0, mutual = 0, arcs = 0, triples = 0, roles = 0;
            for (int word = 0; word < own.vectors.size; ++word) {
                int partner = partners[word].word();
                const float close = partners[word].cosine();
                // Repeated text has words with equal vectors. Those at one place pair up, so equal text is perfect.
                if (close == 1 && word < other.vectors.size && cosine(own.vectors, word, other.vectors, word) == 1)
                    partner = word;
                const SoftProfile::Node &node = own.nodes[word], &match = other.nodes[partner];
                const float cost = node.costs[side];
                const float arc = close * cosine(own.vectors, node.head, other.vectors, match.head);
                soft += cost * (1 - close);
                squared += cost * (1 - close) * (1 - close);
                mutual += cost * (1 - close * (returns[partner].word() == word || (close == 1 && partner == word)));
                arcs += cost * (1 - arc);
                triples += cost * (1 - arc * (node.relation == match.relation));
                roles += arc * ((node.role | match.role) == (SoftProfile::kAgent | SoftProfile::kPatient));
            }
            double* value = values + kSoft + side;
            for (const float faults : {soft, squared, mutual, arcs, triples, roles}) {
                *value = despite(faults, words);
                value += 2;
            }
        }
    }
};

}  // namespace labdep
