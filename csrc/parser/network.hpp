// The built-in parser's network in 8-bit integers: layers of dilated convolutions that add to a stream, then a product.
//
// It gives the same bytes on every processor, and the same as the parser file's ONNX graph does in ONNX Runtime on
// x86-64. Running it here keeps a batch in the processor's cache, and spares users a library that reports its usage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/lines.hpp"
#include "core/short_sums.hpp"

namespace labdep {

constexpr int kByteZero = 128;  // the byte that stands for 0 in the stream and the outputs

// One matrix product as the file holds it. The caller has checked the shapes.
struct StoredProduct {
    const int8_t* weights;  // [columns, depth]
    const float* scales;    // [columns]
    const int32_t* biases;  // [columns]
    int columns, depth;
};

// Building throws std::invalid_argument on sizes or weights that the kernels cannot take.
class Network {
public:
    // One thread's memory. Both views have a row for each word.
    class Scratch {
    public:
        uint8_t* inputs() { return stream_.data(); }
        const uint8_t* outputs() const { return outputs_.data(); }

    private:
        friend class Network;
        struct Row {
            const uint8_t* taps[3];
            uint8_t* result;
        };
        Lines<> stream_, hidden_, outputs_;
        std::vector<Row> inner_, without_left_, without_right_;
    };

    // `outside` is [width], the input for what lies beyond a sentence. Hold the GIL, since this reads LABDEP_SIMD.
    Network(const uint8_t* outside, int width);

    // The three scales are those of the stream before the layer, of its update, and of the stream after it.
    void add_layer(int dilation, const StoredProduct& read, const StoredProduct& write, float before, float update,
                   float after);
    void set_output(const StoredProduct& output);

    int width() const { return width_; }
    int output_stride() const { return output_.columns; }

    void make_room(Scratch& scratch, size_t words) const;

    // From the inputs to the outputs. Sentence s has the words from sentences[s] up to sentences[s + 1].
    // Outputs from column `skip_from` up to `skip_to` may be left out.
    void run(Isa isa, Scratch& scratch, const std::vector<uint32_t>& sentences, int skip_from, int skip_to) const;

private:
    struct Product {
        int columns = 0, depth = 0;  // columns are padded to whole strips
        Lines<int8_t> weights;
        std::vector<float> scales;
        std::vector<int32_t> biases;
        byte_products::ShortWeights for_avx2;  // a block is two parts of half a strip

        Product() = default;
        Product(const StoredProduct& stored, int input_zero);
        void prepare_for_avx2();
    };

    struct Layer {
        int dilation;
        Product read, write;
        float stream_factor, update_factor, offset;
        std::vector<uint8_t> outside;  // as this layer reads it
        // The outside is the same for every word, so its products are added to the read's biases beforehand.
        std::vector<int32_t> biases_without_left, biases_without_right;
    };

    struct Job;
    struct Read;
    struct Write;
    struct FindEnergies;

    void list_rows(const Layer& layer, Scratch& scratch, const std::vector<uint32_t>& sentences) const;
    byte_products::Energies energies_of(Isa isa, const uint8_t* stream, size_t words) const;
    void run_layer(Isa isa, const Layer& layer, Scratch& scratch, size_t words) const;

    const bool avx_vnni_;
    int width_, widest_hidden_ = 0;
    std::vector<uint8_t> outside_;  // after the layers so far
    std::vector<Layer> layers_;
    Product output_;
};

}  // namespace labdep
