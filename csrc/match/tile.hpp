// Adds up the terms of two blocks into a 64 x 64 tile of the match matrix, and finds its best cell.
#pragma once

#include <limits>

#include "match/terms.hpp"
#include "core/simd.hpp"

namespace labdep {

struct BestPair {
    int64_t matches = -1;
    int hypothesis_rank = 0, reference_rank = 0;

    bool beats(const BestPair& other) const {
        if (matches != other.matches) return matches > other.matches;
        return std::pair(hypothesis_rank, reference_rank) < std::pair(other.hypothesis_rank, other.reference_rank);
    }
};

// A cell holds 64 * matches + (63 - row), so that a plain maximum prefers the lowest row.
template <class Cell>
struct SumTile {
    static constexpr size_t kMostMatches = std::numeric_limits<Cell>::max() / kBlockSize;

    // `matches`, unless null, receives [rows, 64] counts.
    template <Isa isa>
    static LABDEP_INLINE BestPair run(const Terms& terms, const TripleBlock& hypothesis, int32_t* matches) {
        // A lane picks its bit out of a copy of the mask, so there can be no more lanes than a lane has bits.
        constexpr int lanes = std::min<int>(vector_bytes(isa) / sizeof(Cell), 16), parts = kBlockSize / lanes;
        using Part = Vector<Cell, lanes * sizeof(Cell)>;
        const int rows = hypothesis.size;
        Part lane_bits{}, cells[kBlockSize][parts], every_row[parts] = {};
        for (int lane = 0; lane < lanes; ++lane) lane_bits[lane] = static_cast<Cell>(1 << lane);
        for (int row = 0; row < rows; ++row) {
            const Cell start = static_cast<Cell>(63 - row);
            for (int part = 0; part < parts; ++part) cells[row][part] = Part{} + start;
        }

        for (const Terms::Varying& term : terms.varying) {
            // A term that most rows have goes to every row, and is taken back from the others.
            const bool dense = 2 * __builtin_popcountll(term.hypothesis) > rows;
            const Cell to_all = dense ? kBlockSize : 0, to_some = dense ? -kBlockSize : kBlockSize;
            Part step[parts];
            for (int part = 0; part < parts; ++part) {
                const Cell bits = static_cast<Cell>(term.reference >> part * lanes);
                const Part chosen = (lane_bits & bits) == lane_bits;
                every_row[part] += chosen & to_all;
                step[part] = chosen & to_some;
            }
            for (Parses left = term.hypothesis ^ (dense ? hypothesis.all : 0); left; left &= left - 1)
                for (int part = 0; part < parts; ++part) cells[__builtin_ctzll(left)][part] += step[part];
        }

        Part top[parts];
        for (int part = 0; part < parts; ++part) top[part] = cells[0][part];
        for (int row = 1; row < rows; ++row)
            for (int part = 0; part < parts; ++part)
                top[part] = cells[row][part] > top[part] ? cells[row][part] : top[part];
        Cell columns[kBlockSize], best = 0;
        for (int part = 0; part < parts; ++part) store(columns + part * lanes, top[part] + every_row[part]);
        for (Cell cell : columns) best = std::max(best, cell);
        // Columns past the last parse have no matches, so they never come first.
        const int best_column = static_cast<int>(std::find(columns, columns + kBlockSize, best) - columns);

        for (int row = 0; matches && row < rows; ++row)
            for (int part = 0; part < parts; ++part)
                for (int lane = 0; lane < lanes; ++lane)
                    *matches++ = (cells[row][part][lane] + every_row[part][lane]) / kBlockSize;
        return {best / kBlockSize, 63 - best % kBlockSize, best_column};
    }
};

// Counts the varying terms only, and gives ranks within the blocks.
inline BestPair sum_tile(Isa isa, const Terms& terms, const TripleBlock& hypothesis, int32_t* matches) {
    if (terms.varying.empty() && !matches) return {0, 0, 0};
    if (terms.varying.size() <= SumTile<int16_t>::kMostMatches)
        return dispatch<SumTile<int16_t>>(isa, terms, hypothesis, matches);
    if (terms.varying.size() > SumTile<int32_t>::kMostMatches)
        throw std::invalid_argument("the parses of a segment differ in too many arcs to be matched");
    return dispatch<SumTile<int32_t>>(isa, terms, hypothesis, matches);
}

}  // namespace labdep
