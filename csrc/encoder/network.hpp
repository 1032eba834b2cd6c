// The encoder's network: pieces in, a row of outputs for each word out.
//
// A segment is run alone and every scale is fixed, so nothing else in a batch can change its result. Its
// activations then fit the first-level cache. labdep_fast/encoder/training/network.py is the same in floats.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/lines.hpp"
#include "encoder/products.hpp"
#include "encoder/splitter.hpp"

namespace labdep::encoder {

constexpr int kWidth = 128;
constexpr int kHiddenStep = 64;  // a layer's hidden width is a multiple of this
constexpr float kStepsPerUnit = 32;
constexpr int kHeadWidth = 32;
constexpr int kHeadReach = 32;
constexpr int kDistanceCurves = 7;

// labdep_fast/encoder/layout.py lists the same.
struct Outputs {
    float vector[kVectorWidth];
    float query[kHeadWidth], key[kHeadWidth];
    float relation[kRelations];
    float language[kLanguageWidth];
    float costs[2 * kCosts];
    float distance[kDistanceCurves];
    float name;
};

constexpr int kOutputs = sizeof(Outputs) / sizeof(float);

// An output is its sum of products × scale + bias. The bias allows for kSignedZero.
struct Linear {
    const int8_t* weights;
    const float *scales, *biases;
    byte_products::ShortWeights for_avx2;

    void prepare_for_avx2(int depth, int columns, int zero) {
        for_avx2 = {depth, zero};
        for (int column = 0; column < columns; column += kColumns) for_avx2.add_block(weights + column * depth, kGroupBytes / 2, kGroupBytes);
    }
};

struct Layer {
    int dilation, hidden;
    Linear read, write;
};

struct Network {
    const uint8_t* pieces;  // [piece, kWidth / 2]: 16 levels about 0, the first half of a row in the low four bits
    const float* piece_scales;
    const float* shapes;  // [kShapes, kWidth]
    std::vector<Layer> layers;
    Linear output;

    // Call it once the rest is set.
    void prepare(Isa isa) {
        if (isa != Isa::kAvx2) return;
        for (Layer& layer : layers) {
            layer.read.prepare_for_avx2(3 * kWidth, layer.hidden, kSignedZero);
            layer.write.prepare_for_avx2(layer.hidden, kWidth, 0);
        }
        output.prepare_for_avx2(kWidth, kOutputs, kSignedZero);
    }

    // How far away a word can change another's outputs.
    int reach() const {
        int sum = 0;
        for (const Layer& layer : layers) sum += layer.dilation;
        return sum;
    }
};

// Scratch space for one thread.
class NetworkRunner {
public:
    // The outputs of words `first` to `last`, as if there were no others. They last until the next call.
    template <Isa isa>
    LABDEP_INLINE const Outputs* run(const Network& network, const Pieces& pieces, int first, int last) {
        const int size = last - first, margin = network.reach();
        int widest = 0;
        for (const Layer& layer : network.layers) widest = std::max(widest, layer.hidden);
        float* stream = stream_.reserve((size + kSpareRows) * kWidth);
        uint8_t* bytes = bytes_.reserve((size + kSpareRows + 2 * margin) * kWidth) + margin * kWidth;
        float* hidden = hidden_.reserve((size + kSpareRows) * widest);
        uint8_t* hidden_bytes = hidden_bytes_.reserve((size + kSpareRows) * widest);
        float* outputs = outputs_.reserve((size + kSpareRows) * kOutputs);
        std::fill_n(bytes - margin * kWidth, margin * kWidth, kSignedZero);
        std::fill_n(bytes + size * kWidth, margin * kWidth, kSignedZero);
        std::fill_n(stream + size * kWidth, kSpareRows * kWidth, 0.0f);

        for (int word = first; word < last; ++word) embed(network, pieces, word, stream + (word - first) * kWidth);
        for (const Layer& layer : network.layers) {
            round_stream<isa>(stream, size, bytes);
            call<Read, isa>(layer, bytes, size, hidden);
            for (int at = 0; at < size * layer.hidden; at += kHiddenStep)
                round_to_bytes<isa, kHiddenStep>(hidden + at, kStepsPerUnit, 0, 0, 255, hidden_bytes + at);
            call<Write, isa>(layer, hidden_bytes, size, stream);
        }
        round_stream<isa>(stream, size, bytes);
        call<Output, isa>(network.output, bytes, size, outputs);
        return reinterpret_cast<const Outputs*>(outputs);
    }

private:
    template <Isa isa>
    static constexpr int kStrip = isa == Isa::kAvx512 ? kHiddenStep : kColumns;

    static LABDEP_INLINE void embed(const Network& network, const Pieces& pieces, int word, float* __restrict row) {
        const uint32_t first = word ? pieces.ends[word - 1] : 0, last = pieces.ends[word];
        std::copy_n(network.shapes + pieces.shapes[word] * kWidth, kWidth, row);
        const float share = 1 / std::sqrt(static_cast<float>(last - first));
        for (uint32_t at = first; at < last; ++at) {
            const uint8_t* __restrict levels = network.pieces + static_cast<size_t>(pieces.ids[at]) * (kWidth / 2);
            const float scale = network.piece_scales[pieces.ids[at]] * share;
            for (int k = 0; k < kWidth / 2; ++k) {
                const int32_t both = levels[k];
                row[k] += (static_cast<float>(both & 15) - 7.5f) * scale;
                row[k + kWidth / 2] += (static_cast<float>(both >> 4) - 7.5f) * scale;
            }
        }
    }

    template <Isa isa>
    static LABDEP_INLINE void round_stream(const float* stream, int size, uint8_t* bytes) {
        for (int at = 0; at < size * kWidth; at += kWidth)
            round_to_bytes<isa, kWidth>(stream + at, kStepsPerUnit, kSignedZero, -127, 127, bytes + at);
    }

    template <Isa isa, bool adds>
    struct Finish {
        const float *scales, *biases;
        float* out;
        int columns;

        LABDEP_INLINE void operator()(int row, int column, const Ints<isa>& sums) const {
            using V = Floats<isa>;
            const V value = __builtin_convertvector(sums, V) * load<V>(scales + column) + load<V>(biases + column);
            float* to = out + row * columns + column;
            store(to, adds ? load<V>(to) + value : value);
        }
    };

    template <Isa isa, bool adds>
    static LABDEP_INLINE void apply(const Rows& rows, int size, const Linear& linear, int columns, float* out) {
        const Finish<isa, adds> finish{linear.scales, linear.biases, out, columns};
        [[maybe_unused]] byte_products::Energies energies;
        if constexpr (isa == Isa::kAvx2)  // the other taps read the same rows, or zeros
            energies = byte_products::find_energies<isa>(rows.at(0, rows.taps / 2), size * rows.depth, linear.for_avx2.zero());
        for (int column = 0; column < columns; column += kStrip<isa>) {
            constexpr int vectors = kStrip<isa> / kLanes<isa>, shortest = byte_products::kShortSpan;
            if constexpr (isa == Isa::kAvx2)
                if (const int span = linear.for_avx2.safe_span(energies, column / kColumns)) {
                    if (span == shortest) multiply_strip<isa, vectors>(rows, 0, size, linear.weights, column, finish, ShortSums<isa, shortest>{linear.for_avx2});
                    else multiply_strip<isa, vectors>(rows, 0, size, linear.weights, column, finish, ShortSums<isa, 2 * shortest>{linear.for_avx2});
                    continue;
                }
            multiply_strip<isa, vectors>(rows, 0, size, linear.weights, column, finish, PlainSums<isa>{});
        }
    }

    struct Read {
        template <Isa isa>
        static LABDEP_INLINE void run(const Layer& layer, const uint8_t* bytes, int size, float* hidden) {
            const int step = layer.dilation * kWidth;
            apply<isa, false>({bytes - step, kWidth, kWidth, 3, step}, size, layer.read, layer.hidden, hidden);
        }
    };

    struct Write {
        template <Isa isa>
        static LABDEP_INLINE void run(const Layer& layer, const uint8_t* hidden, int size, float* stream) {
            apply<isa, true>({hidden, layer.hidden, layer.hidden}, size, layer.write, kWidth, stream);
        }
    };

    struct Output {
        template <Isa isa>
        static LABDEP_INLINE void run(const Linear& output, const uint8_t* bytes, int size, float* outputs) {
            apply<isa, false>({bytes, kWidth, kWidth}, size, output, kOutputs, outputs);
        }
    };

    Lines<float> stream_, hidden_, outputs_;
    Lines<uint8_t> bytes_, hidden_bytes_;
};

}  // namespace labdep::encoder
