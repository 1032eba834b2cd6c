// Turns pairs of segments into rows of named columns.
#pragma once

#include <string>
#include <vector>

#include "match/matcher.hpp"
#include "similarity/similarity.hpp"

namespace labdep {

struct Input {
    const Segment* segment = nullptr;
    const Encoding* encoding = nullptr;  // may be null
};

// What is counted on the best pair of parses.
enum Count { kMatches, kExactMatches, kSynonymMatches, kHypothesisTriples, kReferenceTriples, kCounts };

// A count over all types, or over the type in one slot.
struct Quantity {
    static constexpr int kAllTypes = -1;

    Count count;
    int slot;
};

// The settings and the columns. Once they are set it does not change, and threads may share it.
struct Plan {
    struct Ratio {
        Quantity numerator, denominator;
        int position;
    };

    Plan(Partial partial, const SymbolTable* symbols, const SynonymTable* synonyms)
        : partial(partial), symbols(symbols), synonyms(synonyms) {}

    void add_f_score() { f_scores.push_back(width++); }
    void add_similarity(const std::string& name) { similarity.add_column(name, width++); }

    void add_ratio(Quantity numerator, Quantity denominator) {
        ratios.push_back({numerator, denominator, width++});
        for (const Quantity& quantity : {numerator, denominator})
            by_type[quantity.count] |= quantity.slot != Quantity::kAllTypes;
    }

    bool needs_matches() const { return !f_scores.empty() || !ratios.empty(); }

    Partial partial;
    const SymbolTable* symbols;
    const SynonymTable* synonyms;  // may be null
    Isa isa = chosen_isa();
    int width = 0;
    std::vector<int> f_scores;  // positions
    std::vector<Ratio> ratios;
    TypeSlots slots;
    bool by_type[kCounts] = {};
    Similarity similarity;
};

inline double f_score(int64_t matches, int64_t triples) { return triples ? 2.0 * matches / triples : 0.0; }

// Scratch space for one call on one thread.
class Comparison {
public:
    Comparison(const Plan& plan, Pacer::Check check)
        : plan_(plan), pacer_(check), matcher_(plan.partial, plan.isa, pacer_) {}

    // `out` is [pairs, columns].
    void rows(const std::vector<Input>& hypotheses, const std::vector<Input>& references, double* out) {
        for (size_t pair = 0; pair < hypotheses.size(); ++pair) {
            prepare(hypotheses[pair], hypothesis_, false);
            prepare(references[pair], reference_, false);
            join_lemmas_once();
            compare(hypothesis_, reference_, out + pair * plan_.width);
        }
    }

    // `out` is [hypotheses, references, columns].
    void cross(const std::vector<Input>& hypotheses, const std::vector<Input>& references, double* out) {
        // The reference is the side that is probed at random, so it is the one that stays in the cache.
        std::vector<Prepared> batch(std::min(hypotheses.size(), kBatchSize));
        for (size_t start = 0; start < hypotheses.size(); start += kBatchSize) {
            const size_t size = std::min(kBatchSize, hypotheses.size() - start);
            for (size_t h = 0; h < size; ++h) prepare(hypotheses[start + h], batch[h], true);
            for (size_t r = 0; r < references.size(); ++r) {
                prepare(references[r], reference_, true);
                for (size_t h = 0; h < size; ++h) {
                    join_lemmas(batch[h], reference_);
                    compare(batch[h], reference_, out + ((start + h) * references.size() + r) * plan_.width);
                }
            }
        }
    }

    // `out` is [hypothesis parses, reference parses].
    void f_scores(Input hypothesis, Input reference, double* out) {
        const int columns = reference.segment->forest.size();
        std::vector<int64_t> matrix(hypothesis.segment->forest.size() * columns);
        prepare_pair(hypothesis, reference);
        matcher_.match(hypothesis_.triples, reference_.triples, lemmas, matrix.data(), columns);
        for (int64_t matches : matrix) *out++ = f_score(matches, hypothesis_.triples.size + reference_.triples.size);
    }

    // Fills `best`, `lemmas` and every count of the given types.
    void count_pair(Input hypothesis, Input reference, const TypeSlots& slots) {
        constexpr bool everything[kCounts] = {true, true, true, true, true};
        prepare_pair(hypothesis, reference);
        count(hypothesis_, reference_, slots, everything);
    }

    int64_t value(Quantity quantity) const { return counts_[quantity.count * stride_ + 1 + quantity.slot]; }

    LemmaMap lemmas;
    BestPair best;

private:
    static constexpr size_t kBatchSize = 256;

    struct Prepared {
        Input input;
        Senses senses;
        Triples triples;
        Similarity::Profile profile;
    };

    void prepare_matching(Input input, Prepared& prepared, bool with_triples) {
        prepared.input = input;
        if (with_triples) prepared.triples.build(*input.segment, plan_.partial, *plan_.symbols);
        pacer_.tick(input.segment->size());
    }

    void prepare(Input input, Prepared& prepared, bool with_senses) {
        if (input.segment == prepared.input.segment && input.encoding == prepared.input.encoding) return;
        prepare_matching(input, prepared, plan_.needs_matches());
        if (with_senses && plan_.synonyms) prepared.senses.build(*input.segment, *plan_.synonyms);
        if (!plan_.similarity.empty())
            plan_.similarity.prepare(*input.segment, input.encoding, *plan_.symbols, prepared.profile);
    }

    void prepare_pair(Input hypothesis, Input reference) {
        prepare_matching(hypothesis, hypothesis_, true);
        prepare_matching(reference, reference_, true);
        join_lemmas_once();
    }

    // For segments that meet only each other: most lemmas match as they are, and are never looked up.
    void join_lemmas_once() {
        const Segment &h = *hypothesis_.input.segment, &r = *reference_.input.segment;
        lemmas.join(h, r);
        if (plan_.synonyms) {
            hypothesis_.senses.build(h, *plan_.synonyms, lemmas.exact.data());
            reference_.senses.build(r, *plan_.synonyms, lemmas.inverse.data());
            lemmas.add_synonyms(h, hypothesis_.senses, r, reference_.senses);
        }
        pacer_.tick(h.size() + r.size());
    }

    void join_lemmas(const Prepared& hypothesis, const Prepared& reference) {
        const Segment &h = *hypothesis.input.segment, &r = *reference.input.segment;
        lemmas.join(h, r);
        if (plan_.synonyms) lemmas.add_synonyms(h, hypothesis.senses, r, reference.senses);
        pacer_.tick(h.size() + r.size());
    }

    void count(const Prepared& hypothesis, const Prepared& reference, const TypeSlots& slots, const bool* by_type) {
        best = matcher_.match(hypothesis.triples, reference.triples, lemmas);
        stride_ = 1 + slots.size();
        counts_.assign(kCounts * stride_, 0);
        const auto of = [&](Count count) { return counts_.data() + count * stride_ + 1; };
        of(kMatches)[Quantity::kAllTypes] = best.matches;
        of(kHypothesisTriples)[Quantity::kAllTypes] = hypothesis.triples.size;
        of(kReferenceTriples)[Quantity::kAllTypes] = reference.triples.size;
        if (by_type[kMatches] || by_type[kSynonymMatches]) matcher_.count_matches(best, slots, of(kMatches));
        if (by_type[kExactMatches] || by_type[kSynonymMatches]) {
            matcher_.count_exact_matches(hypothesis.triples, reference.triples, lemmas, best, slots, of(kExactMatches));
            for (int slot = 0; slot < slots.size(); ++slot)
                of(kSynonymMatches)[slot] = of(kMatches)[slot] - of(kExactMatches)[slot];
        }
        if (by_type[kHypothesisTriples])
            count_triples(*hypothesis.input.segment, hypothesis.triples, best.hypothesis_rank, slots,
                          of(kHypothesisTriples));
        if (by_type[kReferenceTriples])
            count_triples(*reference.input.segment, reference.triples, best.reference_rank, slots,
                          of(kReferenceTriples));
    }

    // Their lemmas have been joined.
    void compare(const Prepared& hypothesis, const Prepared& reference, double* row) {
        if (plan_.needs_matches()) count(hypothesis, reference, plan_.slots, plan_.by_type);
        for (int position : plan_.f_scores)
            row[position] = f_score(best.matches, hypothesis.triples.size + reference.triples.size);
        // A numerator is 0 wherever its denominator is.
        for (const Plan::Ratio& ratio : plan_.ratios)
            row[ratio.position] = double(value(ratio.numerator)) / std::max<int64_t>(value(ratio.denominator), 1);
        if (!plan_.similarity.empty())
            plan_.similarity.compare(hypothesis.profile, reference.profile, lemmas, plan_.isa, scratch_, pacer_, row);
    }

    const Plan& plan_;
    Pacer pacer_;
    Matcher matcher_;
    Similarity::Scratch scratch_;
    Prepared hypothesis_, reference_;
    std::vector<int64_t> counts_;  // [count, 1 + slot]
    int stride_ = 0;
};

// The types of the predicate triples, or else of the atomic ones, in any parse.
inline std::vector<Symbol> list_types(const std::vector<Input>& inputs, const SymbolTable& symbols, bool predicates) {
    std::vector<Symbol> types;
    TypeSlots seen;
    for (const Input& input : inputs)
        visit_types(*input.segment, symbols, [&](Symbol type, bool predicate) {
            if (predicate != predicates || seen[type]) return;
            seen.add(type);
            types.push_back(type);
        });
    return types;
}

}  // namespace labdep
