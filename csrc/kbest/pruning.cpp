#include "kbest/pruning.hpp"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace labdep {

namespace {

// A sentence keeps as many alternatives as there are parses wanted, which finds 99% of the unpruned list. It never
// keeps fewer than this, so that the lists up to this length are prefixes of one another.
constexpr int kFewestAlternatives = 50;
constexpr int kWidening = 4;
// These bound the work on flat scores, where no margin is narrow enough.
constexpr int kCandidatesPerWord = 12;
constexpr int kMostCandidatesPerWord = 160;

constexpr int32_t kWidestMargin = 32 * kUnitsPerNat;
constexpr int32_t kMarginStep = kUnitsPerNat / 4;
constexpr int kColumnBits = 10;
constexpr int32_t kLargestLoss = 1000 * kUnitsPerNat;
static_assert(kMaxLabels <= 1 << kColumnBits && kLargestLoss < INT32_MAX >> kColumnBits);
static_assert(kMostCandidatesPerWord * 3 / 2 + 2 <= kMaxCandidatesPerWord);

constexpr int kWidestLanes = 16;
constexpr int32_t kNoColumn = INT32_MAX;

enum class Fold { kMin, kMax, kSum };

template <Fold fold, class T>
LABDEP_INLINE T combine(const T& a, const T& b) {
    if constexpr (fold == Fold::kMin) return a < b ? a : b;
    if constexpr (fold == Fold::kMax) return a > b ? a : b;
    if constexpr (fold == Fold::kSum) return a + b;
}

template <Fold fold, class T, int bytes>
LABDEP_INLINE T reduce(const Vector<T, bytes>& vector) {
    if constexpr (bytes == 16) {
        const auto pairs = combine<fold>(vector, Vector<T, 16>{vector[2], vector[3], vector[0], vector[1]});
        return combine<fold>(pairs, Vector<T, 16>{pairs[1], pairs[0], pairs[3], pairs[2]})[0];
    } else {
        using Half = Vector<T, bytes / 2>;
        const auto* lanes = reinterpret_cast<const char*>(&vector);
        return reduce<fold, T, bytes / 2>(combine<fold>(load<Half>(lanes), load<Half>(lanes + bytes / 2)));
    }
}

// Most words have under five candidates, which a fixed network sorts without a branch.
void sort_few(std::vector<uint64_t>& keys) {
    if (keys.size() > 4) return std::sort(keys.begin(), keys.end());
    const size_t size = keys.size();
    uint64_t few[4];
    for (size_t at = 0; at < 4; ++at) few[at] = keys[std::min(at, size - 1)] | -uint64_t{at >= size};
    for (const auto& [a, b] : {std::pair{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}}) {
        const uint64_t low = std::min(few[a], few[b]);
        few[b] ^= few[a] ^ low;
        few[a] = low;
    }
    for (int at = 3; at >= 0; --at) keys[std::min<size_t>(at, size - 1)] = few[std::min<size_t>(at, size - 1)];
}

// A bit for each of 16 losses that is at most `limit`.
LABDEP_INLINE uint64_t bits_within(const int32_t* losses, int32_t limit) {
    using Ints = Vector<int32_t, 16>;
#if defined(__x86_64__)
    const auto beyond = [&](int at) { return __m128i(load<Ints>(losses + at) > limit); };
    const __m128i low = _mm_packs_epi32(beyond(0), beyond(4)), high = _mm_packs_epi32(beyond(8), beyond(12));
    return _mm_movemask_epi8(_mm_packs_epi16(low, high)) ^ 0xffff;
#else
    Ints bits{};
    for (int at = 0; at < kWidestLanes; at += 4) bits |= (load<Ints>(losses + at) <= limit) & Ints{1, 2, 4, 8} << at;
    return reduce<Fold::kSum, int32_t, 16>(bits);
#endif
}

// Calls `visit` on each column whose loss is at most `limit`, in order.
template <class Visit>
void for_columns_within(const int32_t* losses, int stride, int32_t limit, Visit visit) {
    for (int start = 0; start < stride; start += 64) {
        uint64_t within = 0;
        for (int block = 0; block < std::min(64, stride - start); block += kWidestLanes) {
            within |= bits_within(losses + start + block, limit) << block;
        }
        for (; within; within &= within - 1) visit(start + __builtin_ctzll(within));
    }
}

}  // namespace

// Probabilities are summed as integers, so every vector width gives the same bits.
struct PruningDecoder::Softmax {
    static constexpr int kFractionBits = 20;
    static_assert(kMaxLabels <= INT32_MAX >> kFractionBits);

    template <Isa isa>
    static LABDEP_INLINE void run(Table& table, int first_row) {
        constexpr int bytes = vector_bytes(isa), lanes = bytes / 4;
        using Floats = Vector<float, bytes>;
        using Ints = Vector<int32_t, bytes>;
        static constexpr int32_t kLanes[kWidestLanes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        const Ints lane = load<Ints>(kLanes);
        const Floats zero{}, lowest = zero - 1e30f, highest = zero + 1e30f, absent = zero - 2e30f;
        const int stride = table.stride, columns = table.columns, rows = static_cast<int>(table.rows.size());

        for (int row = first_row; row < rows; ++row) {
            float* logits = &table.logits[static_cast<size_t>(row) * stride];
            int32_t* losses = &table.losses[static_cast<size_t>(row) * stride];
            const int32_t excluded = table.rows[row].excluded;
            Floats greatest = absent;
            for (int at = 0; at < stride; at += lanes) {
                // Sign bits, since GCC 12 would compare these integers one lane at a time.
                const Ints is_absent = ((columns - 1 - at - lane) | (((lane + at) ^ excluded) - 1)) >> 31;
                const auto ceiling = Floats((is_absent & Ints(absent)) | (~is_absent & Ints(highest)));
                const Floats not_nan = combine<Fold::kMax>(load<Floats>(logits + at), lowest);
                const Floats logit = combine<Fold::kMin>(not_nan, ceiling);
                store(logits + at, logit);
                greatest = combine<Fold::kMax>(greatest, logit);
            }
            const float best = reduce<Fold::kMax, float, bytes>(greatest);

            Ints total{}, least = Ints{} + INT32_MAX;
            for (int at = 0; at < stride; at += lanes) {
                const Floats nats = best - load<Floats>(logits + at);
                const Floats units = combine<Fold::kMin>(nats * float{kUnitsPerNat}, zero + float{kLargestLoss});
                const Ints loss = __builtin_convertvector(units + 0.5f, Ints);
                store(losses + at, loss);
                least = combine<Fold::kMin>(least, loss << kColumnBits | (lane + at));

                // exp(-nats) = 2^-whole * 2^-part; the polynomial is within 1e-5 of the second factor.
                const Floats bits = combine<Fold::kMin>(nats * 1.44269504f, zero + 30.f);
                const Ints whole = __builtin_convertvector(bits, Ints);
                const Floats part = bits - __builtin_convertvector(whole, Floats);
                const Floats power =
                    1.f + part * (-0.69304486f + part * (0.23943060f + part * (-0.05321434f + part * 0.00683060f)));
                const auto scale = Floats((127 + kFractionBits - whole) << 23);
                total += __builtin_convertvector(power * scale, Ints);
            }
            table.rows[row].best = reduce<Fold::kMin, int32_t, bytes>(least) & ((1 << kColumnBits) - 1);
            table.rows[row].best_score = reduce<Fold::kSum, int32_t, bytes>(total);
        }
        for (int row = first_row; row < rows; ++row) {
            int32_t& score = table.rows[row].best_score;
            score = -static_cast<int32_t>(std::log(score * (1.f / (1 << kFractionBits))) * kUnitsPerNat + 0.5f);
        }
    }
};

// The widest margin that holds at most so many other heads, and other labels on the best heads.
struct PruningDecoder::WidestMargin {
    template <Isa isa>
    static LABDEP_INLINE int32_t run(const Table& heads, const Table& labels, int words, int alternatives) {
        constexpr int bytes = vector_bytes(isa), lanes = bytes / 4;
        using Ints = Vector<int32_t, bytes>;
        int32_t margin = kMarginStep;
        for (int32_t step = kWidestMargin / 2; step >= kMarginStep; step /= 2) {
            const Ints limit = Ints{} + (margin + step);
            Ints beyond{};
            for (const Table* table : {&heads, &labels}) {
                const int32_t* losses = table->losses.data();
                // The sign bit says that a loss is beyond the limit.
                for (int at = 0; at < words * table->stride; at += lanes) {
                    beyond -= (limit - load<Ints>(losses + at)) >> 31;
                }
            }
            const int within = words * (heads.stride + labels.stride) - reduce<Fold::kSum, int32_t, bytes>(beyond);
            margin += within <= 2 * words + alternatives ? step : 0;
        }
        return margin;
    }
};

void PruningDecoder::Table::reshape(int row_count, int column_count) {
    columns = column_count;
    stride = (columns + kWidestLanes - 1) / kWidestLanes * kWidestLanes;
    rows.resize(row_count);
    const size_t size = static_cast<size_t>(row_count) * stride;
    if (logits.size() < size) {
        logits.resize(size);
        losses.resize(size);
    }
}

PruningDecoder::PruningDecoder(std::vector<Symbol> relations, int root_label, bool heads_first)
    : relations_(std::move(relations)), root_label_(root_label), heads_first_(heads_first), isa_(chosen_isa()) {
    if (relations_.empty() || relations_.size() > kMaxLabels) {
        throw std::invalid_argument("a parser must have 1 to 1024 relations");
    }
    if (root_label < kNoRootLabel || root_label >= static_cast<int>(relations_.size())) {
        throw std::invalid_argument("the root's label is not among the relations");
    }
    start(1);
}

void PruningDecoder::start(int k) {
    decoder_.start(k);
    alternatives_ = std::max(k, kFewestAlternatives);
}

void PruningDecoder::add_sentence(const float* head_scores, size_t stride, int words, LabelScorer& scorer) {
    if (words < 0 || words > kMaxSentenceWords) throw std::invalid_argument("a sentence may have at most 128 words");
    if (words == 0) return;

    heads_.reshape(words, words + 1);
    for (int word = 0; word < words; ++word) {
        std::copy_n(head_scores + word * stride, words + 1, &heads_.logits[word * heads_.stride]);
        heads_.rows[word].excluded = word + 1;
    }
    dispatch<Softmax>(isa_, heads_, 0);
    links_.resize(words);
    for (int word = 0; word < words; ++word) links_[word] = {word, heads_.rows[word].best - 1};
    score_links(0, scorer);

    const auto attempt = [&](int alternatives, const int32_t* required_heads) {
        const int most = std::clamp(kWidening * alternatives / words, kCandidatesPerWord, kMostCandidatesPerWord);
        const int32_t margin = dispatch<WidestMargin>(isa_, heads_, labels_, words, alternatives);
        const int32_t kept_margin = choose_links(words, margin, most / 2, required_heads);
        score_links(words, scorer);
        choose_candidates(words, margin, most);
        return decoder_.add_sentence(candidates_.data(), offsets_, words, required_heads ? INT64_MAX : kept_margin);
    };
    if (attempt(alternatives_, nullptr) || attempt(kWidening * alternatives_, nullptr)) return;
    attempt(kWidening * alternatives_, best_unlabelled_tree(words).data());
}

// Fills the rows of labels_ for the links from `first` on.
void PruningDecoder::score_links(int first, LabelScorer& scorer) {
    const int count = static_cast<int>(links_.size());
    labels_.reshape(count, static_cast<int>(relations_.size()));
    if (first == count) return;
    const size_t stride = labels_.stride;
    scorer.score(&links_[first], count - first, &labels_.logits[first * stride], labels_.stride);
    for (int link = first; link < count; ++link) {
        const bool has_root_label = root_label_ != kNoRootLabel && relations_.size() > 1;
        labels_.rows[link].excluded = has_root_label && links_[link].head != kRoot ? root_label_ : kNoColumn;
        if (has_root_label && links_[link].head == kRoot) {
            std::fill_n(&labels_.logits[link * stride], stride, -INFINITY);
            labels_.logits[link * stride + root_label_] = 0;
        }
    }
    dispatch<Softmax>(isa_, labels_, first);
    if (heads_first_) {
        for (int link = first; link < count; ++link) labels_.rows[link].best_score = 0;
    }
}

// Each word's head in the best tree with nothing pruned.
std::vector<int32_t> PruningDecoder::best_unlabelled_tree(int words) {
    candidates_.clear();
    offsets_[0] = 0;
    for (int word = 0; word < words; ++word) {
        for (int head = kRoot; head < words; ++head) {
            if (head != word) candidates_.push_back({head, 0, -heads_.row_losses(word)[head + 1]});
        }
        std::sort(candidates_.begin() + offsets_[word], candidates_.end(), [](const Candidate& a, const Candidate& b) {
            return a.score != b.score ? a.score > b.score : a.head < b.head;
        });
        offsets_[word + 1] = static_cast<int32_t>(candidates_.size());
    }
    unlabelled_decoder_.start(1);
    unlabelled_decoder_.add_sentence(candidates_.data(), offsets_, words);
    std::vector<int32_t> heads;
    for (const Arc& arc : unlabelled_decoder_.finish().arcs) heads.push_back(arc.head);
    return heads;
}

// Links each word to at most `most` heads within the margin. Returns the margin within which none was left out.
int32_t PruningDecoder::choose_links(int words, int32_t margin, int most, const int32_t* required_heads) {
    links_.resize(words);
    int32_t kept_margin = margin;
    int32_t columns[kMaxSentenceWords + 2];
    for (int word = 0; word < words; ++word) {
        const int32_t* losses = heads_.row_losses(word);
        int count = 0;
        for_columns_within(losses, heads_.stride, margin, [&](int column) { columns[count++] = column; });
        if (count > most) {
            std::partial_sort(columns, columns + most + 1, columns + count,
                              [&](int a, int b) { return std::pair(losses[a], a) < std::pair(losses[b], b); });
            kept_margin = std::min(kept_margin, losses[columns[most]]);
            count = most;
        }
        if (required_heads && !std::count(columns, columns + count, required_heads[word] + 1)) {
            columns[count++] = required_heads[word] + 1;
        }
        for (int at = 0; at < count; ++at) {
            if (columns[at] != heads_.rows[word].best) links_.push_back({word, columns[at] - 1});
        }
    }
    return kept_margin;
}

// A word keeps its `most` best candidates within the margin, and the best label of each of its links.
void PruningDecoder::choose_candidates(int words, int32_t margin, int most) {
    constexpr int kLinkBits = 16;
    static_assert(kMaxSentenceWords * kMaxSentenceWords <= 1 << kLinkBits);
    candidates_.clear();
    offsets_[0] = 0;
    size_t other_link = words;
    for (int word = 0; word < words; ++word) {
        const int32_t limit = margin - labels_.rows[word].best_score;
        keys_.clear();
        const auto add_labels = [&](size_t link) {
            const int32_t link_loss = heads_.row_losses(word)[links_[link].head + 1] - labels_.rows[link].best_score;
            const int32_t* losses = labels_.row_losses(link);
            for_columns_within(losses, labels_.stride, std::max(0, limit - link_loss), [&](int label) {
                const uint64_t loss = link_loss + losses[label];
                keys_.push_back((loss << kLinkBits | link) << kColumnBits | label);
            });
        };
        add_labels(word);
        while (other_link < links_.size() && links_[other_link].dependent == word) add_labels(other_link++);
        sort_few(keys_);

        for (size_t at = 0; at < keys_.size(); ++at) {
            const int label = keys_[at] & ((1 << kColumnBits) - 1);
            const int link = keys_[at] >> kColumnBits & ((1 << kLinkBits) - 1);
            if (at >= static_cast<size_t>(most) && label != labels_.rows[link].best) continue;
            const auto loss = static_cast<int32_t>(keys_[at] >> (kColumnBits + kLinkBits));
            candidates_.push_back({links_[link].head, relations_[label], heads_.rows[word].best_score - loss});
        }
        offsets_[word + 1] = static_cast<int32_t>(candidates_.size());
    }
}

}  // namespace labdep
