// The built-in parser on both sides of its network: words to the network's input, and its output to parses.
// The network is defined in labdep_fast/syntax/training/network.py.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parser/lexicon.hpp"
#include "parser/network.hpp"
#include "kbest/pruning.hpp"
#include "core/segment.hpp"
#include "core/token_vectors.hpp"
#include "parser/tokenizer.hpp"
#include "parser/word_memo.hpp"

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
    const Network* network;
    const int8_t* pieces;        // [vocabulary, width + kVectorWidth]
    const int8_t* spelling;      // [kShapes + kEndingBuckets, width + kVectorWidth]
    const float* output_scales;  // [kVector]
    const float* sides;          // [2, kLabelWidth]
    const float* labels;         // [kLabelWidth + 1, relations rounded up to 64]; the last row is the bias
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

    // Runs the network on the batch. `encode` needs it to have been run with `vectors`.
    void run_network(bool vectors);

    SegmentPtr parse(int segment, int nbest);
    EncodingPtr encode(int segment) const;

   private:
    struct Embed;
    struct ScoreHeads;
    struct ScoreLabels;
    struct MakeVectors;

    void look_up_words();
    void add_lemma(int word, int tag_class);
    void score(const Link* links, int count, float* scores, int stride) override;
    const uint8_t* outputs_from(size_t word) const {
        return activations_.outputs() + word * weights_.network->output_stride();
    }

    const ParserWeights& weights_;
    const Isa isa_;
    Network::Scratch activations_;
    WordMemo memo_;
    std::vector<ShortString> forms_;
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
