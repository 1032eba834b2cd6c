#include "parser/scoring.hpp"

#include <array>
#include <cmath>

namespace labdep {
namespace {

constexpr int kRowsAtOnce = 4;

constexpr int round_up(int count, int step) { return (count + step - 1) / step * step; }

constexpr int kDistanceSteps[] = {1, 2, 3, 4, 6, 10, 18};
constexpr int kStepCount = std::size(kDistanceSteps);

constexpr auto kStepOf = [] {
    std::array<uint8_t, kMaxSentenceWords> steps{};
    for (int distance = 0; distance < kMaxSentenceWords; ++distance)
        for (const int step : kDistanceSteps) steps[distance] += distance >= step;
    return steps;
}();

// sums[r] += row r of `left` times a strip of `right` that is a few vectors wide.
template <class Floats, size_t wide>
LABDEP_INLINE void multiply(const float* left, size_t left_stride, const float* right, size_t right_stride,
                            size_t depth, Floats (&sums)[kRowsAtOnce][wide]) {
    constexpr size_t kLanes = sizeof(Floats) / sizeof(float);
#pragma GCC unroll 2
    for (const float* end = left + depth; left < end; ++left, right += right_stride) {
        for (size_t part = 0; part < wide; ++part) {
            const auto strip = load<Floats>(right + part * kLanes);
            for (size_t row = 0; row < kRowsAtOnce; ++row) sums[row][part] += left[row * left_stride] * strip;
        }
    }
}

LABDEP_INLINE void dequantise(const uint8_t* __restrict bytes, const float* __restrict scales, float* __restrict out) {
    for (size_t at = 0; at < kCosts; ++at) out[at] = (bytes[at] - kByteZero) * scales[at];
}

LABDEP_INLINE int first_largest(const uint8_t* values, size_t count) {
    using Bytes = Vector<uint8_t, 16>;
    if (count < sizeof(Bytes)) return static_cast<int>(std::max_element(values, values + count) - values);
    auto lanes = load<Bytes>(values + count - sizeof(Bytes));  // overlapping the others leaves no tail
    for (size_t at = 0; at + sizeof(Bytes) < count; at += sizeof(Bytes)) {
        const auto next = load<Bytes>(values + at);
        lanes = next > lanes ? next : lanes;
    }
    uint8_t spilled[sizeof(Bytes)], largest = 0;
    store(spilled, lanes);
#pragma GCC unroll 1
    for (const uint8_t value : spilled) largest = value > largest ? value : largest;
    return static_cast<int>(static_cast<const uint8_t*>(std::memchr(values, largest, count)) - values);
}

}  // namespace

struct ParserWork::Embed {
    template <Isa>
    static LABDEP_INLINE void run(ParserWork& work, uint8_t* __restrict inputs, bool vectors) {
        const ParserWeights& weights = work.weights_;
        const int width = weights.network->width(), stride = width + kVectorWidth, size = vectors ? stride : width;
        std::vector<int16_t> buffer(size);
        int16_t* __restrict sums = buffer.data();
        int16_t* __restrict vector = work.static_vectors_.data();
        const auto prefetch = [&](const int8_t* table, size_t row) {
            for (int at = 0; at < size + 63; at += 64)
                __builtin_prefetch(table + row * stride + std::min(at, size - 1));
        };
        for (size_t word = 0; word < work.rows_.size(); ++word) {
            const WordRows &rows = work.rows_[word], &later = work.rows_[std::min(word + 8, work.rows_.size() - 1)];
            for (int slot = 0; slot < later.piece_count; ++slot) prefetch(weights.pieces, later.pieces[slot]);
            for (const int32_t row : later.spelling) prefetch(weights.spelling, row);
            const auto piece = [&](int slot) { return weights.pieces + size_t{1} * rows.pieces[slot] * stride; };
            const int8_t* first = piece(0);
            for (int at = 0; at < size; ++at) sums[at] = first[at];
            for (int slot = 1; slot < rows.piece_count; ++slot) {
                const int8_t* next = piece(slot);
                for (int at = 0; at < size; ++at) sums[at] += next[at];
            }
            if (rows.piece_count > 1) {
                const int share = 32768 / rows.piece_count;
                for (int at = 0; at < size; ++at) sums[at] = static_cast<int16_t>((sums[at] * share + 16384) >> 15);
            }
            for (const int32_t row : rows.spelling) {
                const int8_t* next = weights.spelling + row * stride;
                for (int at = 0; at < size; ++at) sums[at] += next[at];
            }
            for (int at = 0; at < width; ++at)
                inputs[at] = static_cast<uint8_t>(std::clamp<int16_t>(sums[at] + kByteZero, 0, 255));
            inputs += width;
            if (vectors) vector = std::copy_n(sums + width, kVectorWidth, vector);
        }
    }
};

struct ParserWork::ScoreHeads {
    // Fills values_, tags_ and head_scores_, whose rows are `stride` apart.
    template <Isa isa>
    static LABDEP_INLINE void run(ParserWork& work, const uint8_t* outputs, int words, int stride) {
        using Floats = Vector<float, vector_bytes(isa)>;
        constexpr int kLanes = sizeof(Floats) / sizeof(float);
        constexpr int kKeyWidth = kBarrierQuery - kKey, kBarrierWidth = kDistance - kBarrierKey;
        const ParserWeights& weights = work.weights_;
        const int columns = round_up(words, 16), tag_count = static_cast<int>(weights.tags.size());
        float* __restrict values = work.values_.data();
        float* __restrict keys = work.keys_.data();
        const float* __restrict scales = weights.output_scales;

        for (int word = 0; word < words; ++word, outputs += weights.network->output_stride()) {
            float* own = values + word * kCosts;
            dequantise(outputs, scales, own);
            work.tags_[word] = first_largest(outputs + kTags, tag_count);
            for (int at = 0; at < kKeyWidth; ++at) keys[at * columns + word] = own[kKey + at];
            for (int at = 0; at < kBarrierWidth; ++at) keys[(kKeyWidth + at) * columns + word] = own[kBarrierKey + at];
        }

        float barriers[kRowsAtOnce][kMaxSentenceWords];
        for (int first = 0; first < words; first += kRowsAtOnce) {
            const float* own = values + first * kCosts;
            float* scores = work.head_scores_.data() + first * stride + 1;
            for (int head = 0; head < words; head += kLanes) {
                Floats arcs[kRowsAtOnce][1] = {}, blocks[kRowsAtOnce][1] = {};
                multiply(own + kQuery, kCosts, keys + head, columns, kKeyWidth, arcs);
                multiply(own + kBarrierQuery, kCosts, keys + kKeyWidth * columns + head, columns, kBarrierWidth,
                         blocks);
                for (int row = 0; row < kRowsAtOnce; ++row) {
                    store(scores + row * stride + head, arcs[row][0]);
                    store(barriers[row] + head, blocks[row][0] > 0 ? blocks[row][0] : Floats{});
                }
            }
            for (int row = 0; row < std::min(kRowsAtOnce, words - first); ++row, scores += stride, own += kCosts) {
                const int word = first + row;
                const float* distance = own + kDistance;
                scores[-1] = scores[word] + distance[0];
                float passed = 0;
                for (int head = word - 1; head >= 0; passed += barriers[row][head--])
                    scores[head] += distance[kStepOf[word - head]] - passed;
                passed = 0;
                for (int head = word + 1; head < words; passed += barriers[row][head++])
                    scores[head] += distance[kStepCount + kStepOf[head - word]] - passed;
            }
        }
    }
};

struct ParserWork::ScoreLabels {
    template <Isa isa>
    static LABDEP_INLINE void run(const ParserWork& work, const Link* links, int count, float* scores, int stride) {
        using Floats = Vector<float, vector_bytes(isa)>;
        constexpr int kLanes = sizeof(Floats) / sizeof(float);
        const ParserWeights& weights = work.weights_;
        constexpr int kWide = 2;  // enough sums that no addition waits for the one before
        const int labels = static_cast<int>(weights.relations.size()), columns = round_up(labels, 64);
        float hidden[kRowsAtOnce][kLabelWidth] = {};
        for (int first = 0; first < count; first += kRowsAtOnce) {
            const int rows = std::min(kRowsAtOnce, count - first);
            for (int row = 0; row < rows; ++row) {
                const auto [dependent, head] = links[first + row];
                const float* as_dependent = &work.values_[dependent * kCosts + kAsDependent];
                const float* as_head = &work.values_[(head == kRoot ? dependent : head) * kCosts + kAsHead];
                const float* side = weights.sides + (head > dependent) * kLabelWidth;
                for (int at = 0; at < kLabelWidth; at += kLanes) {
                    const Floats sum =
                        load<Floats>(as_dependent + at) + load<Floats>(as_head + at) + load<Floats>(side + at);
                    store(hidden[row] + at, sum > 0 ? sum : Floats{});
                }
            }
            for (int label = 0; label < labels; label += kWide * kLanes) {
                const float* biases = weights.labels + kLabelWidth * columns + label;
                Floats sums[kRowsAtOnce][kWide];
                for (auto& own : sums)
                    for (int part = 0; part < kWide; ++part) own[part] = load<Floats>(biases + part * kLanes);
                multiply(hidden[0], kLabelWidth, weights.labels + label, columns, kLabelWidth, sums);
                for (int row = 0; row < kRowsAtOnce; ++row)
                    for (int part = 0; part < kWide; ++part)
                        if (row < rows && label + part * kLanes < labels)
                            store(scores + (first + row) * stride + label + part * kLanes, sums[row][part]);
            }
        }
    }
};

struct ParserWork::MakeVectors {
    template <Isa>
    static LABDEP_INLINE void run(const int16_t* statics, const uint8_t* outputs, const ParserWeights& weights,
                                  int words, Encoding& encoding) {
        int8_t* __restrict vector = encoding.vectors.data();
        float* __restrict scalars = encoding.scalars.data();
        for (int word = 0; word < words; ++word) {
            int16_t sums[kVectorWidth], largest = 1;
            for (int at = 0; at < kVectorWidth; ++at) {
                sums[at] = static_cast<int16_t>(statics[at] + outputs[kVector + at] - kByteZero);
                largest = std::max<int16_t>(largest, std::max<int16_t>(sums[at], -sums[at]));
            }
            const int factor = (127 << 16) / largest;
            int squares = 0;
            for (int at = 0; at < kVectorWidth; ++at) {
                const int value = (sums[at] * factor + (1 << 15)) >> 16;
                vector[at] = static_cast<int8_t>(value);
                squares += value * value;
            }
            scalars[kInverseLength] = 1 / std::sqrt(static_cast<float>(std::max(squares, 1)));
            for (int side = 0; side < 2; ++side) {
                // A smooth ramp that, unlike softplus, gives the same bits with every maths library.
                const float score = (outputs[kCosts + side] - kByteZero) * weights.output_scales[kCosts + side];
                scalars[kHypothesisCost + side] = (score + std::sqrt(score * score + 4)) / 2;
            }
            statics += kVectorWidth, vector += kVectorWidth, scalars += kWordScalars;
            outputs += weights.network->output_stride();
        }
    }
};

ParserWork::ParserWork(const ParserWeights& weights)
    : weights_(weights), isa_(chosen_isa()), decoder_(weights.relations, weights.root_label) {}

void ParserWork::add_words(const Segment& segment) {
    int word = 0;
    for (const int end : segment.sentence_ends) {
        for (; word < end; ++word) batch.add_word(segment.forms[word]);
        batch.end_sentence(batch.word_count());
    }
    batch.end_segment();
}

void ParserWork::look_up_words() {
    const size_t words = batch.word_count();
    forms_.resize(words);
    rows_.resize(words);
    for (size_t word = 0; word < words; ++word) forms_[word] = ShortString(batch.word(word));
    for (const ShortString& form : forms_) __builtin_prefetch(&memo_.place_of(form));
    for (size_t word = 0; word < words; ++word) {
        const ShortString& form = forms_[word];
        WordMemo::Entry& entry = memo_.place_of(form);
        if (form.size && entry.form == form) {
            rows_[word] = entry.rows;
        } else {
            rows_[word] = weights_.vocabulary->rows(batch.word(word), scratch_);
            entry = {form, rows_[word], {}};
        }
    }
}

void ParserWork::add_lemma(int word, int tag_class) {
    const std::string_view form = batch.word(word);
    const TagClass& tag = weights_.tags[tag_class];
    WordMemo::Entry& entry = memo_.place_of(forms_[word]);
    const bool has_entry = forms_[word].size && entry.form == forms_[word];
    const auto& known = entry.readings[entry.readings[0].tag_class != tag_class];
    if (has_entry && known.tag_class == tag_class)
        return builder_.add_word(form, known.lemma.view(), known.folded.view(), tag.tag, tag.feats);

    weights_.lemmatizer->find(form, tag.name, tag_class, lemma_);
    builder_.add_word(form, lemma_.text, lemma_.folded, tag.tag, tag.feats);
    if (has_entry && std::max(lemma_.text.size(), lemma_.folded.size()) <= ShortString::kLongest) {
        entry.readings[1] = entry.readings[0];
        entry.readings[0] = {tag_class, ShortString(lemma_.text), ShortString(lemma_.folded)};
    }
}

void ParserWork::run_network(bool vectors) {
    look_up_words();
    if (vectors) static_vectors_.resize(rows_.size() * kVectorWidth);
    weights_.network->make_room(activations_, rows_.size());
    dispatch<Embed>(isa_, *this, activations_.inputs(), vectors);
    weights_.network->run(isa_, activations_, batch.sentences, kCosts, vectors ? kCosts : kTags);
}

SegmentPtr ParserWork::parse(int segment, int nbest) {
    decoder_.start(nbest);
    for (uint32_t sentence = batch.segments[segment]; sentence < batch.segments[segment + 1]; ++sentence) {
        const int first = batch.sentences[sentence], words = batch.sentences[sentence + 1] - first;
        const int columns = round_up(words, 16), stride = columns + 1;
        if (tags_.size() < size_t{1} * columns) {
            tags_.resize(columns);
            values_.resize(columns * kCosts);
            keys_.resize(columns * (kBarrierQuery - kKey + kDistance - kBarrierKey));
            head_scores_.resize(columns * stride);
        }
        for (int word = first; word < first + words; ++word) {
            const WordMemo::Entry& entry = memo_.place_of(forms_[word]);
            __builtin_prefetch(&entry.form);
            __builtin_prefetch(&entry.readings[1]);
        }
        dispatch<ScoreHeads>(isa_, *this, outputs_from(first), words, stride);
        decoder_.add_sentence(head_scores_.data(), stride, words, *this);
        for (int word = 0; word < words; ++word) add_lemma(first + word, tags_[word]);
        builder_.end_sentence();
    }
    return builder_.finish(decoder_.finish());
}

void ParserWork::score(const Link* links, int count, float* scores, int stride) {
    dispatch<ScoreLabels>(isa_, *this, links, count, scores, stride);
}

EncodingPtr ParserWork::encode(int segment) const {
    const size_t first = batch.sentences[batch.segments[segment]];
    const size_t words = batch.sentences[batch.segments[segment + 1]] - first;
    auto encoding = std::make_shared<Encoding>();
    encoding->encoder = weights_.encoder;
    encoding->width = kVectorWidth;
    encoding->vectors.resize(words * kVectorWidth);
    encoding->scalars.resize(words * kWordScalars);
    dispatch<MakeVectors>(isa_, static_vectors_.data() + first * kVectorWidth, outputs_from(first), weights_,
                          static_cast<int>(words), *encoding);
    return encoding;
}

}  // namespace labdep
