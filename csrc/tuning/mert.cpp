#include "tuning/mert.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

namespace labdep {
namespace {

// Corners that coincide on paper differ by rounding. The sliver between them holds choices that no
// weights give, and a decoder that reads single precision could not hit a real one this narrow.
constexpr double kNarrowestInterval = 1e-6;
constexpr double kFarthestCorner = 1e12;
constexpr double kLargestValue = 1e150;  // products of two stay finite
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Line {
    double slope;
    double intercept;
    int64_t row;
};

struct Corner {
    double step;
    double gain_change;
};

// Seen as points (slope, intercept), the envelope's lines form the upper convex hull. So a line is out
// unless it lies above a chord from the highest point to the leftmost or the rightmost. That leaves
// about one line in eight to be sorted. `kept` has room for three more lines than the sentence has.
Line* keep_contenders(int64_t begin, int64_t end, const double* intercepts, const double* slopes, Line* kept) {
    Line left{slopes[begin], intercepts[begin], begin}, top = left, right = left;
    for (int64_t row = begin + 1; row < end; ++row) {
        left.row = slopes[row] < left.slope ? row : left.row;
        left.slope = std::min(left.slope, slopes[row]);
        right.row = slopes[row] > right.slope ? row : right.row;
        right.slope = std::max(right.slope, slopes[row]);
        top.row = intercepts[row] > top.intercept ? row : top.row;
        top.intercept = std::max(top.intercept, intercepts[row]);
    }
    left.intercept = intercepts[left.row];
    right.intercept = intercepts[right.row];
    top.slope = slopes[top.row];
    for (const Line& line : {left, top, right}) {
        if (!(std::fabs(line.slope) < kLargestValue && std::fabs(line.intercept) < kLargestValue))
            throw std::domain_error("model scores are too large or not finite");
        *kept++ = line;
    }
    const double left_run = top.slope - left.slope, left_rise = top.intercept - left.intercept;
    const double right_run = right.slope - top.slope, right_rise = right.intercept - top.intercept;
    for (int64_t row = begin; row < end; ++row) {
        const double run = slopes[row] - top.slope, rise = intercepts[row] - top.intercept;
        *kept = {slopes[row], intercepts[row], row};
        kept += (rise * left_run > run * left_rise) | (rise * right_run > run * right_rise);
    }
    return kept;
}

// Moves the envelope's lines to the front, from left to right, with the step at which each takes over.
int64_t upper_envelope(Line* lines, Line* end, double* takeovers) {
    std::sort(lines, end, [](const Line& a, const Line& b) {
        if (a.slope != b.slope) return a.slope < b.slope;
        return a.intercept != b.intercept ? a.intercept > b.intercept : a.row < b.row;
    });
    int64_t size = 1;
    for (const Line* line = lines + 1; line < end; ++line) {
        if (line->slope == lines[size - 1].slope) continue;
        double step;
        for (;; --size) {
            step = (lines[size - 1].intercept - line->intercept) / (line->slope - lines[size - 1].slope);
            if (size == 1 || step > takeovers[size - 1]) break;
        }
        takeovers[size] = step;
        lines[size++] = *line;
    }
    return size;
}

double point_inside(double low, double high) {
    if (low == -kInfinity) return high == kInfinity ? 0 : high - 0.1 * (1 + std::fabs(high));
    return high == kInfinity ? low + 0.1 * (1 + std::fabs(low)) : (low + high) / 2;
}

}  // namespace

Step line_search(Sentences sentences, const double* intercepts, const double* slopes, const double* gains) {
    std::vector<Line> lines;
    std::vector<double> takeovers;
    std::vector<Corner> corners;
    corners.reserve(6 * sentences.count);
    double total = 0;  // far to the left, until the sweep moves it
    for (int64_t s = 0; s < sentences.count; ++s) {
        const int64_t begin = sentences.offsets[s], end = sentences.offsets[s + 1];
        const size_t room = end - begin + 3;
        if (lines.size() < room) lines.resize(room), takeovers.resize(room);
        Line* kept = keep_contenders(begin, end, intercepts, slopes, lines.data());
        const int64_t size = upper_envelope(lines.data(), kept, takeovers.data());
        total += gains[lines[0].row];
        for (int64_t i = 1; i < size; ++i) {
            const double change = gains[lines[i].row] - gains[lines[i - 1].row];
            if (change != 0) corners.push_back({std::clamp(takeovers[i], -kFarthestCorner, kFarthestCorner), change});
        }
    }
    std::sort(corners.begin(), corners.end(), [](const Corner& a, const Corner& b) { return a.step < b.step; });
    corners.push_back({kInfinity, 0});

    Step best{0, -kInfinity};
    double low = -kInfinity;
    for (const Corner& corner : corners) {
        const double high = corner.step;
        const double distance = std::min({std::fabs(low), std::fabs(high), kFarthestCorner});
        if (total >= best.score && high - low > kNarrowestInterval * (1 + distance)) {
            const double step = point_inside(low, high);
            if (total > best.score || std::fabs(step) < std::fabs(best.size)) best = {step, total};
        }
        total += corner.gain_change;
        low = high;
    }
    return {best.size, best.score / static_cast<double>(sentences.count)};
}

void best_rows(Sentences sentences, const double* values, int64_t* rows) {
    for (int64_t s = 0; s < sentences.count; ++s)
        rows[s] = std::max_element(values + sentences.offsets[s], values + sentences.offsets[s + 1]) - values;
}

void weigh_columns(Columns columns, const double* weights, int64_t count, double* values) {
    constexpr int64_t kBlock = 256;  // rows whose features stay in cache from one weight vector to the next
    for (int64_t first = 0; first < columns.rows; first += kBlock) {
        const int64_t size = std::min(kBlock, columns.rows - first);
        for (int64_t vector = 0; vector < count; ++vector) {
            double sums[kBlock] = {};
            for (int64_t feature = 0; feature < columns.features; ++feature) {
                const double* column = columns.values + feature * columns.rows + first;
                const double weight = weights[vector * columns.features + feature];
                for (int64_t i = 0; i < size; ++i) sums[i] += weight * column[i];
            }
            std::copy_n(sums, size, values + vector * columns.rows + first);
        }
    }
}

}  // namespace labdep
