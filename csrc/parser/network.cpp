#include "parser/network.hpp"

#include <algorithm>
#include <stdexcept>
#include <type_traits>

namespace labdep {

using namespace byte_products;

namespace {

// Every instruction set's block of rows divides this, and buffers have this many rows to spare.
constexpr size_t kSpareRows = 6;
constexpr int kWidthStep = 128;  // every width is a multiple of this

void require(bool condition, const char* problem) {
    if (!condition) throw std::invalid_argument(problem);
}

// Of the biases and scales for the columns from `column` on.
size_t first_lane(int column) { return column / kStrip * kStrip + place_of(column); }

const int8_t* weights_at(const Lines<int8_t>& weights, int depth, int column, int step) {
    return weights.data() + (size_t{1} * (column / kStrip) * depth + step) * kStrip + 4 * place_of(column);
}

template <class Kernel>
struct WithOps {
    template <Isa isa, class... Args>
    static LABDEP_INLINE void run([[maybe_unused]] bool avx_vnni, Args&&... args) {
#if defined(__x86_64__)
        if constexpr (isa == Isa::kAvx2)
            if (avx_vnni) return Kernel::template run<AvxVnniOps>(args...);
#endif
        Kernel::template run<Ops<isa>>(args...);
    }
};

template <class Kernel, class... Args>
void run_kernel(Isa isa, bool avx_vnni, Args&&... args) {
    dispatch<WithOps<Kernel>>(isa, avx_vnni, args...);
}

// LABDEP_SIMD=avx2 means plain AVX2.
bool may_use_avx_vnni() {
#if defined(__x86_64__)
    const char* cap = std::getenv("LABDEP_SIMD");
    return !(cap && std::strcmp(cap, "avx2") == 0) && AvxVnniOps::available();
#else
    return false;
#endif
}

}  // namespace

// A product over the taps from `first_tap` up to `end_tap`, rounded to bytes about `zero`. At 0 that is a ReLU.
struct Network::Job {
    const Product& product;
    const int32_t* biases;
    const std::vector<Scratch::Row>& rows;
    int width, first_tap, end_tap, zero;
    Energies energies;
    int skip_from = 0, skip_to = 0;
};

// It works on a few rows at a time, and on one vector's width of a strip's columns.
struct Network::Read {
    template <class Ops>
    static LABDEP_INLINE void run(const Job& job) {
        constexpr int columns = sizeof(typename Ops::Ints);
        for (int column = 0; column < job.product.columns; column += columns) {
            if (job.skip_from <= column && column + columns <= job.skip_to) continue;
            if constexpr (std::is_same_v<Ops, byte_products::Ops<Isa::kAvx2>> && columns == 32) {
                const auto safe_span = [&](int block) { return job.product.for_avx2.safe_span(job.energies, column / 16 + block); };
                if (const int span = std::min(safe_span(0), safe_span(1))) {
                    if (span == kShortSpan) each_group<Ops, kSpareRows, kShortSpan>(job, column);
                    else each_group<Ops, kSpareRows, 2 * kShortSpan>(job, column);
                    continue;
                }
            }
            each_group<Ops, Ops::kRows, 0>(job, column);
        }
    }

    // With a `span` of 0 every product is widened. Short sums have registers for half of the parts, and take two passes.
    template <class Ops, int rows, int span>
    static LABDEP_INLINE void each_group(const Job& job, int column) {
        using Ints = typename Ops::Ints;
        using Floats = typename Ops::Floats;
        static_assert(kSpareRows % rows == 0);
        const Product& product = job.product;
        const int width = job.width, first_tap = job.first_tap, end_tap = job.end_tap, zero = job.zero;
        const int32_t* biases = job.biases + first_lane(column);
        const float* scales = &product.scales[first_lane(column)];
        constexpr int passes = span ? 2 : 1, parts = kParts / passes;
        Ints starts[kParts];
        for (int part = 0; part < kParts; ++part) {
            starts[part] = load<Ints>(biases + part * kPartLanes);
            if constexpr (span > 0) starts[part] += product.for_avx2.left_out(column / 16 + part / 2, part % 2, first_tap * width, end_tap * width);
        }
        const Scratch::Row *first = job.rows.data(), *last = first + job.rows.size();
        for (const Scratch::Row* group = first; group < last; group += rows) {
            // Rows past the end repeat the last one.
            const auto at = [&](int row) { return group + std::min<ptrdiff_t>(row, last - group - 1); };
            Ints sums[passes][rows][parts];
#pragma GCC unroll 1
            for (int pass = 0; pass < passes; ++pass) {
                LABDEP_EACH_OF_TILE(row, rows, part, parts) sums[pass][row][part] = starts[pass * parts + part];
                for (int tap = first_tap; tap < end_tap; ++tap) {
                    const uint8_t* taps[rows];
                    for (int row = 0; row < rows; ++row) taps[row] = at(row)->taps[tap];
                    const auto row_at = [&](int row) { return taps[row]; };
                    if constexpr (span > 0) {
                        product.for_avx2.add<Ops::kIsa, span>(sums[pass], row_at, column / 16 + pass, tap * width, width);
                    } else {
                        const int8_t* weights = weights_at(product.weights, product.depth, column, tap * width);
                        for (ptrdiff_t step = 0; step < width; step += 4, weights += 4 * kStrip) {
                            Ints own[kParts];
                            LABDEP_EACH_OF_TILE(row, 1, part, kParts) own[part] = load<Ints>(weights + part * kStrip);
                            add_step<Ops>(sums[pass], own, row_at, step);
                        }
                    }
                }
            }
#pragma GCC unroll 8
            for (int row = 0; row < rows; ++row) {
                Floats values[kParts];
#pragma GCC unroll 4
                for (int part = 0; part < kParts; ++part)
                    values[part] = __builtin_convertvector(sums[part / parts][row][part % parts], Floats) * load<Floats>(scales + part * kPartLanes);
                Ops::store_bytes(at(row)->result + column, values, zero);
            }
        }
    }
};

struct Network::FindEnergies {
    template <Isa isa>
    static LABDEP_INLINE Energies run([[maybe_unused]] const uint8_t* bytes, [[maybe_unused]] size_t count) {
        if constexpr (isa == Isa::kAvx2) return find_energies<isa>(bytes, count, kByteZero);
        else return {};
    }
};

// The update, rounded to a byte, is added to the stream. The ReLU leaves about half of a word's groups of four bytes
// all 0, so words go one at a time and skip those.
struct Network::Write {
    static constexpr int kHalves = 2;  // vectors of bytes at once, which is enough sums that none waits for another

    template <class Ops>
    static LABDEP_INLINE void run(const Layer& layer, const uint8_t* hidden, uint8_t* stream, size_t words) {
        using Ints = typename Ops::Ints;
        using Floats = typename Ops::Floats;
        constexpr int kColumns = sizeof(Ints);
        const Product& product = layer.write;
        const int width = product.columns, depth = product.depth;
        const float update_factor = layer.update_factor, stream_factor = layer.stream_factor;
        Floats offset, lowest, highest;
        fill<Ops>(offset, layer.offset), fill<Ops>(lowest, kRounder), fill<Ops>(highest, kRounder + 255);

        for (int column = 0; column < width; column += kHalves * kColumns) {
            const int8_t* weights[kHalves];
            const int32_t* biases[kHalves];
            const float* scales[kHalves];
            for (int half = 0; half < kHalves; ++half) {
                weights[half] = weights_at(product.weights, depth, column + half * kColumns, 0);
                biases[half] = &product.biases[first_lane(column + half * kColumns)];
                scales[half] = &product.scales[first_lane(column + half * kColumns)];
            }
            for (size_t word = 0; word < words; ++word) {
                Ints sums[kHalves][kParts];
                for (int half = 0; half < kHalves; ++half)
                    for (int part = 0; part < kParts; ++part)
                        sums[half][part] = load<Ints>(biases[half] + part * kPartLanes);
                const uint8_t* row = hidden + word * depth;
                for (int first = 0; first < depth; first += kWidthStep) {
                    uint32_t used = 0;
                    for (int at = 0; at < kWidthStep; at += kColumns)
                        used |= Ops::used_lanes(row + first + at) << at / 4;
                    for (; used; used &= used - 1) {
                        const size_t step = first + 4 * __builtin_ctz(used);
                        Ints bytes;
                        Ops::fill(bytes, load<int32_t>(row + step));
#pragma GCC unroll 8
                        for (int at = 0; at < kHalves * kParts; ++at) {
                            const auto own = load<Ints>(weights[at / kParts] + (step + at % kParts) * kStrip);
                            Ops::add_products(sums[at / kParts][at % kParts], bytes, own);
                        }
                    }
                }
#pragma GCC unroll 2
                for (int half = 0; half < kHalves; ++half) {
                    uint8_t* own = stream + word * width + column + half * kColumns;
                    Floats after[kParts], before;
#pragma GCC unroll 4
                    for (int part = 0; part < kParts; ++part) {
                        const auto scale = load<Floats>(scales[half] + part * kPartLanes);
                        const Floats update = __builtin_convertvector(sums[half][part], Floats) * scale;
                        // Positive floats are ordered as their bits are, and whole numbers compare faster.
                        auto bits = Ints(update + (kRounder + kByteZero));
                        bits = bits > Ints(lowest) ? bits : Ints(lowest);
                        bits = bits < Ints(highest) ? bits : Ints(highest);
                        after[part] = offset;
                        Ops::add_fused(after[part], Floats(bits) - kRounder, update_factor);
                        Ops::load_part(before, own, part);
                        Ops::add_fused(after[part], before, stream_factor);
                    }
                    Ops::store_bytes(own, after, 0);
                }
            }
        }
    }
};

Network::Product::Product(const StoredProduct& stored, int input_zero)
    : columns((stored.columns + kStrip - 1) / kStrip * kStrip), depth(stored.depth), scales(columns), biases(columns) {
    require(depth > 0 && depth % kWidthStep == 0 && depth <= 1 << 14, "a layer's width is not a small multiple of 128");
    weights.reserve(size_t{1} * columns * depth);
    for (int column = 0; column < stored.columns; ++column) {
        const int8_t* own = stored.weights + size_t{1} * column * depth;
        int8_t* to = weights.data() + size_t{1} * (column / kStrip) * kStrip * depth + 4 * place_of(column);
        for (int step = 0; step < depth; step += 4) std::memcpy(to + step * kStrip, own + step, 4);
        int32_t sum = 0, largest = 0;
        for (int step = 0; step < depth; ++step) {
            sum += own[step];
            largest = std::max(largest, std::abs(own[step]));
        }
        const int64_t bias = stored.biases[column];
        require(largest <= kLargestWeight && std::abs(bias) <= 1 << 30, "a weight is out of range");
        const size_t lane = first_lane(column);
        scales[lane] = stored.scales[column];
        biases[lane] = stored.biases[column] - input_zero * sum;
    }
}

void Network::Product::prepare_for_avx2() {
    for_avx2 = {depth, kByteZero};
    for (int column = 0; column < columns; column += 32)
        for (int part : {0, 2}) for_avx2.add_block(weights_at(weights, depth, column, 0) + part * kStrip, kStrip, 4 * kStrip);
}

Network::Network(const uint8_t* outside, int width)
    : avx_vnni_(may_use_avx_vnni()), width_(width), outside_(outside, outside + width) {}

void Network::add_layer(int dilation, const StoredProduct& read, const StoredProduct& write, float before, float update,
                        float after) {
    require(dilation > 0 && read.depth == 3 * width_ && write.depth == read.columns && write.columns == width_,
            "its layers do not fit together");
    Layer layer{dilation, {read, kByteZero}, {write, 0}, before / after, update / after, 0, outside_, {}, {}};
    layer.read.prepare_for_avx2();
    layer.offset = kByteZero - (layer.stream_factor * kByteZero + layer.update_factor * kByteZero);
    layer.biases_without_left = layer.biases_without_right = layer.read.biases;
    for (int column = 0; column < read.columns; ++column) {
        const int8_t* weights = read.weights + size_t{1} * column * read.depth;
        int32_t left = 0, right = 0;
        for (int at = 0; at < width_; ++at) {
            left += outside_[at] * weights[at];
            right += outside_[at] * weights[2 * width_ + at];
        }
        const size_t lane = first_lane(column);
        layer.biases_without_left[lane] += left;
        layer.biases_without_right[lane] += right;
    }
    widest_hidden_ = std::max(widest_hidden_, read.columns);

    // The outside passes through the layer as a sentence of one word does.
    Scratch scratch;
    make_room(scratch, 1);
    std::copy_n(outside_.data(), width_, scratch.inputs());
    list_rows(layer, scratch, {0, 1});
    run_layer(Isa::kBaseline, layer, scratch, 1);
    std::copy_n(scratch.inputs(), width_, outside_.data());
    layers_.push_back(std::move(layer));
}

void Network::set_output(const StoredProduct& output) {
    require(output.depth == width_, "its layers do not fit together");
    output_ = {output, kByteZero};
    output_.prepare_for_avx2();
}

void Network::make_room(Scratch& scratch, size_t words) const {
    scratch.stream_.reserve((words + kSpareRows) * width_);
    scratch.hidden_.reserve((words + kSpareRows) * widest_hidden_);
    scratch.outputs_.reserve((words + kSpareRows) * output_.columns);
}

void Network::run(Isa isa, Scratch& scratch, const std::vector<uint32_t>& sentences, int skip_from, int skip_to) const {
    const size_t words = sentences.back();
    for (const Layer& layer : layers_) {
        list_rows(layer, scratch, sentences);
        run_layer(isa, layer, scratch, words);
    }
    scratch.inner_.resize(words);
    for (size_t word = 0; word < words; ++word)
        scratch.inner_[word] = {{scratch.inputs() + word * width_}, scratch.outputs_.data() + word * output_.columns};
    const Energies energies = energies_of(isa, scratch.inputs(), words);
    run_kernel<Read>(isa, avx_vnni_, Job{output_, output_.biases.data(), scratch.inner_, width_, 0, 1, kByteZero, energies, skip_from, skip_to});
}

Energies Network::energies_of(Isa isa, const uint8_t* stream, size_t words) const {
    return avx_vnni_ ? Energies{} : dispatch<FindEnergies>(isa, stream, words * width_);
}

void Network::list_rows(const Layer& layer, Scratch& scratch, const std::vector<uint32_t>& sentences) const {
    const size_t dilation = layer.dilation, width = width_, hidden_width = layer.read.columns;
    const uint8_t* outside = layer.outside.data();
    for (auto* rows : {&scratch.inner_, &scratch.without_left_, &scratch.without_right_}) rows->clear();
    for (size_t sentence = 1; sentence < sentences.size(); ++sentence) {
        const size_t first = sentences[sentence - 1], end = sentences[sentence];
        for (size_t word = first; word < end; ++word) {
            const bool has_left = word >= first + dilation, has_right = word + dilation < end;
            const uint8_t* own = scratch.stream_.data() + word * width;
            auto& rows = !has_left ? scratch.without_left_ : !has_right ? scratch.without_right_ : scratch.inner_;
            Scratch::Row& row = rows.emplace_back();
            row.taps[0] = has_left ? own - dilation * width : outside;
            row.taps[1] = own;
            row.taps[2] = has_right ? own + dilation * width : outside;
            row.result = scratch.hidden_.data() + word * hidden_width;
        }
    }
    // A part of a block costs as much as a whole one, so such rows join the others.
    for (auto* rows : {&scratch.without_left_, &scratch.without_right_}) {
        const size_t whole = rows->size() - rows->size() % kSpareRows;
        scratch.inner_.insert(scratch.inner_.end(), rows->begin() + whole, rows->end());
        rows->resize(whole);
    }
}

void Network::run_layer(Isa isa, const Layer& layer, Scratch& scratch, size_t words) const {
    Energies energies = energies_of(isa, scratch.inputs(), words);
    energies.include(energies_of(isa, layer.outside.data(), 1));
    const auto read = [&](const std::vector<int32_t>& biases, const auto& rows, int first, int end) {
        run_kernel<Read>(isa, avx_vnni_, Job{layer.read, biases.data(), rows, width_, first, end, 0, energies});
    };
    read(layer.read.biases, scratch.inner_, 0, 3);
    read(layer.biases_without_left, scratch.without_left_, 1, 3);
    read(layer.biases_without_right, scratch.without_right_, 0, 2);
    run_kernel<Write>(isa, avx_vnni_, layer, scratch.hidden_.data(), scratch.stream_.data(), words);
}

}  // namespace labdep
