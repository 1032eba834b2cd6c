// Finds each word's partner: the word of the other side with the highest cosine, and the nearest among near equals.
//
// A reference of up to kBand words is compared whole. With a longer one each word is compared with a band around
// the place where words that occur once on each side say that it belongs, so time and memory stay linear.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "encoder/heads.hpp"
#include "faults/alignment.hpp"

namespace labdep::faults {

constexpr int kBand = 256;
constexpr int kRowsOfBand = 8;  // that share one place
constexpr float kCostOfDistance = 0.001f;  // in cosine, for each word

// Scratch space for one thread.
class Aligner {
public:
    static bool fit_whole(const encoder::Analysis& one, const encoder::Analysis& other) { return std::max(one.size(), other.size()) <= kBand; }

    // With `turned`, `out` holds the alignment of the two the other way round, and its cosines are used again. They must fit whole.
    template <Isa isa>
    LABDEP_INLINE void align(const encoder::Analysis& hypothesis, const encoder::Analysis& reference, bool turned, Alignment& out) {
        using namespace encoder;
        using V = Floats<isa>;
        using I = Ints<isa>;
        const int rows = hypothesis.size(), columns = reference.size(), padded = whole_blocks(columns);
        const int width = std::min(padded, kBand);
        out.whole = fit_whole(hypothesis, reference);
        out.vectors[kHypothesis] = &hypothesis.vectors, out.vectors[kReference] = &reference.vectors;
        const int step = out.whole ? rows : kRowsOfBand;
        if (turned) std::swap(out.cosines, spare_cosines_);
        out.cosines.resize(std::max(out.cosines.size(), static_cast<size_t>(step + kSpareRows) * width));
        if (turned) transpose(spare_cosines_.data(), out.width, rows, columns, out.cosines.data(), width);
        out.width = width, out.starts.assign(rows, 0);
        out.partners[kHypothesis].assign(rows, kNoPartner), out.partners[kReference].assign(padded, kNoPartner);
        out.likeness[kHypothesis].assign(rows, 0), out.likeness[kReference].assign(columns, 0);
        best_of_column_.assign(padded, -1e9f);
        find_places(hypothesis.words, reference.words);

        const Vectors &left = hypothesis.vectors, &right = reference.vectors;
        for (int first = 0; first < rows && columns; first += step) {
            const int last = std::min(rows, first + step);
            const int start = std::clamp(static_cast<int>(places_[first]) - kBand / 2, 0, padded - width) / kColumns * kColumns;
            const Cosines<isa> finish{out.cosines.data(), width, &left.scales[first], &right.scales[start], &right.sums[start]};
            if (!turned)
                multiply<isa>({&left.rows[static_cast<size_t>(first) * kVectorWidth], kVectorWidth, kVectorWidth}, 0, last - first,
                              &right.columns[static_cast<size_t>(start) * kVectorWidth], width, finish, PlainSums<isa, byte_products::PairOps<isa>>{});
            float* best_of_column = &best_of_column_[start];
            int32_t* column_partners = &out.partners[kReference][start];
            for (int row = first; row < last; ++row) {
                out.starts[row] = start;
                const float* cosines = &out.cosines[(row - first) * width];
                const float place = places_[row] - start;
                I best = I{} + INT32_MIN;
                for (int column = 0; column < std::min(width, columns - start); column += kLanes<isa>) {
                    const I numbers = lane_numbers<isa>() + filled<isa>(column);
                    const V offsets = __builtin_convertvector(numbers, V) - encoder::filled<isa>(place);
                    const V distances = larger(offsets, -offsets);
                    const V scores = load<V>(cosines + column) - kCostOfDistance * (distances < float{kBand} ? distances : V{} + float{kBand});
                    best = larger(best, numbers < filled<isa>(columns - start) ? ranked<isa>(scores * 262144.0f, numbers) : best);
                    const V known = load<V>(best_of_column + column);
                    store(column_partners + column, scores > known ? filled<isa>(row) : load<I>(column_partners + column));
                    store(best_of_column + column, larger(scores, known));
                }
                const int partner = column_of(largest_lane<vector_bytes(isa)>(best));
                out.partners[kHypothesis][row] = start + partner, out.likeness[kHypothesis][row] = cosines[partner];
            }
        }
        out.partners[kReference].resize(columns);
        for (int column = 0; column < columns; ++column)
            if (const int32_t row = out.partners[kReference][column]; row != kNoPartner)
                out.likeness[kReference][column] = out.cosine(row, column);
    }

private:
    template <Isa isa>
    struct Cosines {
        float* cosines;
        int width;
        const float *row_scales, *column_scales;
        const int32_t* column_sums;

        LABDEP_INLINE void operator()(int row, int column, const encoder::Ints<isa>& sums) const {
            using V = encoder::Floats<isa>;
            // Two vectors are short enough for their product to fit 16 bits, so the sums may have wrapped round.
            using Bits = Vector<uint32_t, vector_bytes(isa)>;
            const Bits low = Bits(sums) + (isa == Isa::kAvx2 ? Bits(sums) >> 16 : Bits{});
            const auto products = encoder::Ints<isa>((low - load<Bits>(column_sums + column) * encoder::kSignedZero) << 16) >> 16;
            const V found = __builtin_convertvector(products, V) * (load<V>(column_scales + column) * encoder::filled<isa>(row_scales[row]));
            store(cosines + static_cast<size_t>(row) * width + column, found < 1.0f ? encoder::larger(found, V{}) : V{} + 1.0f);
        }
    };

    // `rows` and `columns` are the result's.
    static LABDEP_INLINE void transpose(const float* __restrict from, int from_width, int rows, int columns, float* __restrict to, int to_width) {
        for (int row = 0; row < rows; ++row)
            for (int column = 0; column < columns; ++column) to[row * to_width + column] = from[column * from_width + row];
    }

    // Where in the reference each word of the hypothesis would be, going straight from anchor to anchor.
    void find_places(const encoder::Words& hypothesis, const encoder::Words& reference) {
        anchors_.clear();
        if (reference.size() > kBand) find_anchors(hypothesis, reference);
        anchors_.push_back({hypothesis.size() - 0.5f, reference.size() - 0.5f});
        places_.resize(hypothesis.size());
        Anchor from{-0.5f, -0.5f};
        int word = 0;
        for (const Anchor& to : anchors_) {
            const float slope = (to.reference - from.reference) / std::max(to.hypothesis - from.hypothesis, 0.5f);
            for (; word <= to.hypothesis; ++word) places_[word] = from.reference + (word - from.hypothesis) * slope;
            from = to;
        }
    }

    // The longest chain, in the same order on both sides, of pairs of words that occur once on each.
    void find_anchors(const encoder::Words& hypothesis, const encoder::Words& reference) {
        constexpr int32_t kAbsent = -1, kRepeated = -2;
        struct Seen {
            int32_t at[2] = {kAbsent, kAbsent};
        };
        const auto pair_at = [](const encoder::Words& words, int word) {
            return words.tokens[word].hash + 3 * words.tokens[std::max(word - 1, 0)].hash;
        };
        std::unordered_map<uint64_t, Seen> seen(reference.size());
        for (int side : {kHypothesis, kReference}) {
            const encoder::Words& words = side == kHypothesis ? hypothesis : reference;
            for (int word = 0; word < words.size(); ++word) {
                int32_t& at = seen[pair_at(words, word)].at[side];
                at = at == kAbsent ? word : kRepeated;
            }
        }
        struct Link {
            Seen words;
            int32_t previous;
        };
        std::vector<Link> links;
        std::vector<int32_t> chain_ends;
        for (int word = 0; word < hypothesis.size(); ++word) {
            const Seen& both = seen[pair_at(hypothesis, word)];
            if (both.at[kHypothesis] < 0 || both.at[kReference] < 0) continue;
            const auto longer = std::partition_point(chain_ends.begin(), chain_ends.end(), [&](int32_t link) {
                return links[link].words.at[kReference] < both.at[kReference];
            });
            links.push_back({both, longer == chain_ends.begin() ? kAbsent : longer[-1]});
            const auto link = static_cast<int32_t>(links.size() - 1);
            if (longer == chain_ends.end()) chain_ends.push_back(link);
            else *longer = link;
        }
        for (int32_t link = chain_ends.empty() ? kAbsent : chain_ends.back(); link != kAbsent; link = links[link].previous)
            anchors_.push_back({static_cast<float>(links[link].words.at[0]), static_cast<float>(links[link].words.at[1])});
        std::reverse(anchors_.begin(), anchors_.end());
    }

    struct Anchor {
        float hypothesis, reference;
    };

    std::vector<Anchor> anchors_;
    std::vector<float> places_, best_of_column_, spare_cosines_;
};

}  // namespace labdep::faults
