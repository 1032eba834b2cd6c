#include "encoder/encoder.hpp"

#include "core/scratch.hpp"
#include "encoder/grams.hpp"

namespace labdep::encoder {

namespace {

// A long segment is run in windows, which overlap by enough to give the result of one run.
constexpr int kWindow = 512;
// The length of a vector in bytes. Few of its components then pass seven bits.
constexpr float kVectorLength = 176;
// A language is possible if its cosine with the text is within kLanguageDoubt / √words of the best one's.
constexpr float kLanguageDoubt = 0.45f;

struct Scratch {
    Splitter splitter;
    Pieces pieces;
    NetworkRunner runner;
    HeadChooser chooser;
    std::vector<uint32_t> grams;
};

template <Isa isa, int count>
LABDEP_INLINE float inverse_length(const float* values) {
    return 1 / std::sqrt(dot<isa, count>(values, values) + 1e-12f);
}

template <Isa isa>
LABDEP_INLINE void keep_word(const Outputs& outputs, int word, Analysis& analysis) {
    Traits& traits = analysis.traits[word];
    float costs[2 * kCosts];
    for (int k = 0; k < 2 * kCosts; ++k) {
        const float root = (outputs.costs[k] + std::sqrt(outputs.costs[k] * outputs.costs[k] + 4)) / 2;
        costs[k] = root * root;
    }
    std::memcpy(traits.costs, costs, sizeof costs);
    const float unit = inverse_length<isa, kLanguageWidth>(outputs.language);
    for (int k = 0; k < kLanguageWidth; ++k) traits.language[k] = outputs.language[k] * unit;
    traits.name = outputs.name;
    int relation = 0;
    float best = outputs.relation[0];
    for (int k = 1; k < kRelations; ++k) {
        relation = outputs.relation[k] > best ? k : relation;
        best = std::max(best, outputs.relation[k]);
    }
    traits.relation = static_cast<Relation>(relation);

    Vectors& vectors = analysis.vectors;
    uint8_t* row = &vectors.rows[static_cast<size_t>(word) * kVectorWidth];
    const float scale = inverse_length<isa, kVectorWidth>(outputs.vector), mass = traits.costs[1][kMass];
    round_to_bytes<isa, kVectorWidth>(outputs.vector, kVectorLength * scale, kSignedZero, -63, 63, row);
    pack_column<kVectorWidth>(row, word, vectors.columns.data());
    int32_t sum = 0, squares = 0;
    for (int k = 0; k < kVectorWidth; ++k) {
        const auto value = static_cast<int16_t>(row[k] - kSignedZero);
        sum += value, squares += value * value;
    }
    vectors.sums[word] = sum;
    vectors.scales[word] = 1 / std::sqrt(static_cast<float>(std::max(squares, 1)));
    const float* __restrict vector = outputs.vector;
    float* __restrict gist = analysis.gist;
    for (int k = 0; k < kVectorWidth; ++k) gist[k] += vector[k] * (scale * mass);
    analysis.mass += mass;
}

template <Isa isa>
LABDEP_INLINE void find_languages(const Encoder& encoder, Analysis& analysis) {
    float sum[kLanguageWidth] = {}, cosines[64];
    int words = 0;
    for (int word = 0; word < analysis.size(); ++word) {
        if (!analysis.words.tokens[word].is_written_in_letters()) continue;
        for (int k = 0; k < kLanguageWidth; ++k) sum[k] += analysis.traits[word].language[k];
        ++words;
    }
    analysis.words_in_letters = words;
    for (int k = 0; k < kLanguageWidth; ++k) analysis.language[k] = sum[k] / std::max(words, 1);
    float best = -1;
    for (int language = 0; language < encoder.languages; ++language) {
        cosines[language] = dot<isa, kLanguageWidth>(analysis.language, encoder.centres + language * kLanguageWidth);
        best = std::max(best, cosines[language]);
    }
    const float least = best - kLanguageDoubt / std::sqrt(static_cast<float>(std::max(words, 1)));
    for (int language = 0; language < encoder.languages; ++language)
        analysis.languages |= uint64_t{cosines[language] >= least} << language;
}

// Nearly every row of these tables misses the cache, so they are sent for while other work goes on.
LABDEP_INLINE void prefetch_tables(const Encoder& encoder, const Pieces& pieces, const Words& words) {
    for (int32_t piece : pieces.ids) {
        __builtin_prefetch(encoder.network.pieces + static_cast<size_t>(piece) * (kWidth / 2));
        __builtin_prefetch(encoder.network.piece_scales + piece);
    }
    for (const Token& token : words.tokens) {
        if (token.kind != Kind::kUnspaced) {
            encoder.lexicon.prefetch(token.hash);
            continue;
        }
        for (uint32_t at = token.first; at < token.last; ++at) {  // the letters end in a 0
            const uint64_t hash = extend_hash(piece_seed(false), words.letters[at]);
            encoder.lexicon.prefetch(hash), encoder.lexicon.prefetch(extend_hash(hash, words.letters[at + 1]));
        }
    }
}

struct Analyse {
    template <Isa isa>
    static LABDEP_INLINE void run(const Encoder& encoder, Scratch& scratch, Analysis& analysis) {
        prefetch_tables(encoder, scratch.pieces, analysis.words);
        find_grams(encoder.vocabulary, analysis.words, scratch.grams, analysis.grams);
        const int size = analysis.size(), margin = encoder.network.reach() + kHeadReach;
        const size_t padded = whole_blocks(size);
        analysis.traits.resize(size);
        Vectors& vectors = analysis.vectors;
        vectors.rows.resize(static_cast<size_t>(size + kSpareRows) * kVectorWidth);
        vectors.columns.resize(padded * kVectorWidth), vectors.sums.assign(padded, 0), vectors.scales.assign(padded + kSpareRows, 0);
        std::fill_n(analysis.gist, kVectorWidth, 0.0f);
        analysis.mass = 0, analysis.languages = 0;
        for (int start = 0; start < size; start += kWindow) {
            const int first = std::max(0, start - margin), last = std::min(size, start + kWindow + margin);
            const Outputs* outputs = scratch.runner.run<isa>(encoder.network, scratch.pieces, first, last);
            const int32_t* heads = scratch.chooser.choose<isa>(encoder.curves, outputs, last - first);
            for (int word = start; word < std::min(size, start + kWindow); ++word) {
                keep_word<isa>(outputs[word - first], word, analysis);
                analysis.traits[word].head = first + heads[word - first];
            }
        }
        const float unit = inverse_length<isa, kVectorWidth>(analysis.gist);
        for (float& value : analysis.gist) value *= unit;
        find_languages<isa>(encoder, analysis);
    }
};

}  // namespace

void Encoder::analyse(Analysis& analysis) const {
    const Borrowed<Scratch> scratch(analysis.words.text.size());
    scratch->splitter.split(vocabulary, analysis.words, scratch->pieces);
    dispatch<Analyse>(isa, *this, *scratch, analysis);
    meaning::read_marks(lexicon, analysis);
}

}  // namespace labdep::encoder
