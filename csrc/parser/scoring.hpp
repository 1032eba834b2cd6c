// The built-in parser on both sides of its encoder: words to the encoder's input, and its output to parses.
// The network is defined in labdep_fast/syntax/training/network.py.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parser/lexicon.hpp"
#include "kbest/pruning.hpp"
#include "core/segment.hpp"
#include "core/token_vectors.hpp"
#include "parser/tokenizer.hpp"

namespace labdep {

// Where each part starts among the encoder's outputs for a word.
constexpr int kQuery = 0, kKey = 48, kBarrierQuery = 96, kBarrierKey = 112, kDistance = 128, kAsDependent = 144,
              kAsHead = 208, kCosts = 272, kVector = 274, kTags = kVector + kVectorWidth;
constexpr int kLabelWidth = kAsHead - kAsDependent;

struct TagClass {
    std::string name;
    Symbol tag, feats;
};

// The arrays belong to the caller, who has checked their shapes.
struct ParserWeights {
    const Vocabulary* vocabulary;
    const Lemmatizer* lemmatizer;
    uint64_t encoder;
    int width;                   // of the encoder's input
    int outputs;                 // for each word; the tags may be followed by padding
    const int8_t* pieces;        // [vocabulary, width + kVectorWidth]
    const int8_t* spelling;      // [kShapes + kEndingBuckets, width + kVectorWidth]
    const uint8_t* outside;      // [width], the input for what lies beyond a sentence
    const float* output_scales;  // [kVector]
    const float* sides;          // [2, kLabelWidth]
    const float* labels;         // [kLabelWidth + 1, relations rounded up to 64]; the last row is the bias
    std::vector<int> dilations;
    std::vector<TagClass> tags;
    std::vector<Symbol> relations;
    int root_label;
};

// One thread's scratch space. Construct it while holding the GIL.
class ParserWork final : LabelScorer {
   public:
    explicit ParserWork(const ParserWeights& weights);

    WordBatch batch;

    void add_words(const Segment& segment);

    // `inputs` is [words + 1, width] and `taps` is [dilations, words + 1, 3]; row 0 is the outside.
    void embed(uint8_t* inputs, int32_t* taps);

    // `outputs` is the encoder's [words + 1, outputs] for the embedded batch.
    SegmentPtr parse(int segment, const uint8_t* outputs, int nbest);
    EncodingPtr encode(int segment, const uint8_t* outputs) const;

   private:
    struct Embed;
    struct ScoreHeads;
    struct ScoreLabels;
    struct MakeVectors;

    void score(const Link* links, int count, float* scores, int stride) override;

    const ParserWeights& weights_;
    const Isa isa_;
    std::vector<WordRows> rows_;
    std::vector<int16_t> static_vectors_;  // [words, kVectorWidth]
    std::vector<float> values_;            // [words of a sentence, kCosts]
    std::vector<float> keys_, head_scores_;
    std::vector<int> tags_;
    std::string scratch_;
    Lemma lemma_;
    SegmentBuilder builder_;
    PruningDecoder decoder_;
};

}  // namespace labdep
