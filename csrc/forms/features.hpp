// The features of a logical form: those of the whole graph, then part of speech x relation in both directions.
// Saved classifiers depend on these definitions: a change in them needs a new version of that file format.
#pragma once

#include "forms/graph.hpp"

namespace labdep::forms {

enum class Summary { total, any, largest, mean };

// A feature sums up one value per node. A negative value leaves the node out.
struct GraphFeature {
    const char* name;
    Summary summary;
    int (*value)(const Node&);
    const char* description;
    Role counted = Role::ignored;  // where it counts function words
};

inline bool lacks_subject(const Node& node) {
    return node.is_predicate() && node.subject == kNone && !node.count(Role::expletive);
}

inline bool can_be_bare(const Node& node) {
    return node.pos == Pos::noun && !node.own->plural && node.role != Role::compound;
}

inline bool is_bare(const Node& node) {
    return can_be_bare(node) && !node.count(Role::determiner) && !node.count(Role::possessor) &&
           !node.count(Role::quantity);
}

template <Role role>
constexpr GraphFeature function_words(const char* name, const char* description) {
    return {name, Summary::total, [](const Node& node) { return node.count(role); }, description, role};
}

// Where two features split equally well the earlier one is taken, so those that name a fault come first.
inline const GraphFeature kGraphFeatures[] = {
    {"zero_subjects", Summary::total, [](const Node& n) -> int { return lacks_subject(n); },
     "predicates with no subject, of their own or shared"},
    {"bare_nouns", Summary::total, [](const Node& n) -> int { return is_bare(n); },
     "singular nouns with no determiner, possessor or number"},
    function_words<Role::determiner>("determiners", "articles and other determiners"),
    function_words<Role::preposition>("prepositions", "prepositions and postpositions"),
    function_words<Role::subordinator>("subordinators", "words that introduce a clause"),
    function_words<Role::conjunction>("conjunctions", "coordinating conjunctions"),
    function_words<Role::modal>("modals", "modal and tense auxiliaries"),
    function_words<Role::copula>("copulas", "copulas"),
    function_words<Role::expletive>("expletives", "dummy pronouns, as in 'it rains'"),
    function_words<Role::negation>("negations", "negative particles"),
    {"passives", Summary::total, [](const Node& n) -> int { return n.passive; }, "passive verbs"},
    {"agentless_passives", Summary::total, [](const Node& n) -> int { return n.passive && n.agent == kNone; },
     "passive verbs with no agent"},
    {"bare_obliques", Summary::total,
     [](const Node& n) -> int { return n.role == Role::oblique && !n.count(Role::preposition) && !n.is_agent; },
     "obliques with no preposition"},
    {"unlike_conjuncts", Summary::total, [](const Node& n) -> int { return n.unlike_first_conjunct; },
     "conjuncts of another part of speech than the first"},
    {"repeated_lemmas", Summary::total, [](const Node& n) -> int { return n.repeats_lemma; },
     "content words that occur once more"},
    {"shared_nodes", Summary::total, [](const Node& n) -> int { return n.arcs_in > 1; },
     "nodes with several incoming arcs"},
    {"predicates", Summary::total, [](const Node& n) -> int { return n.is_predicate(); },
     "verbs, and words with a copula"},
    {"roots", Summary::total, [](const Node& n) -> int { return n.parent == kNone; }, "sentences or fragments"},
    {"nodes", Summary::total, [](const Node&) { return 1; }, "content words"},
    {"arcs", Summary::total, [](const Node& n) { return n.arcs_out; }, "relations between content words"},
    {"depth", Summary::largest, [](const Node& n) { return n.depth; }, "nodes on the longest path from a root"},
    {"width", Summary::largest, [](const Node& n) { return n.arcs_out; }, "most arcs out of one node"},

    {"empty_verb_phrase", Summary::any,
     [](const Node& n) -> int { return n.pos == Pos::verb && lacks_subject(n) && !n.arcs_out; },
     "a verb has no subject and no other dependent"},
    {"non_modal_in_modals", Summary::any, [](const Node& n) -> int { return n.has_non_modal; },
     "a word not tagged AUX serves as an auxiliary"},
    {"verbless_root", Summary::any, [](const Node& n) -> int { return n.parent == kNone && !n.is_predicate(); },
     "a sentence has no main verb or copula"},
    {"double_subject", Summary::any, [](const Node& n) -> int { return n.count(Role::subject) > 1; },
     "a predicate has two subjects"},
    {"double_object", Summary::any, [](const Node& n) -> int { return n.count(Role::object) > 1; },
     "a predicate has two direct objects"},
    {"number_clash", Summary::any, [](const Node& n) -> int { return n.disagrees_with_subject; },
     "a verb and its subject differ in number"},
    {"stacked_markers", Summary::any,
     [](const Node& n) -> int { return n.count(Role::determiner) > 1 || n.count(Role::preposition) > 1; },
     "a word has two determiners or two prepositions"},

    {"zero_subject_share", Summary::mean, [](const Node& n) { return n.is_predicate() ? lacks_subject(n) : -1; },
     "share of predicates with no subject"},
    {"bare_noun_share", Summary::mean, [](const Node& n) { return can_be_bare(n) ? is_bare(n) : -1; },
     "share of singular nouns with no determiner, possessor or number"},
    {"arcs_per_node", Summary::mean, [](const Node& n) { return n.arcs_out; }, "connectivity of the graph"},
    {"relations_per_verb", Summary::mean, [](const Node& n) { return n.pos == Pos::verb ? n.arcs_out : -1; },
     "mean number of arcs out of a verb"},
    {"relations_per_noun", Summary::mean, [](const Node& n) { return n.is_noun() ? n.arcs_out : -1; },
     "mean number of arcs out of a noun"},
    {"attributes_per_noun", Summary::mean, [](const Node& n) { return n.is_noun() ? n.attribute_count() : -1; },
     "mean number of inflections and function words on a noun"},
    {"attributes_per_verb", Summary::mean, [](const Node& n) { return n.pos == Pos::verb ? n.attribute_count() : -1; },
     "mean number of inflections and function words on a verb"},
    {"attributes_per_node", Summary::mean, [](const Node& n) { return n.attribute_count(); },
     "mean number of inflections and function words on a node"},
};
constexpr int kGraphFeatureCount = std::size(kGraphFeatures);
constexpr int kFeatureCount = kGraphFeatureCount + 2 * kPosCount * kRelationCount;

constexpr int head_column(Pos pos, Role relation) {
    return kGraphFeatureCount + static_cast<int>(pos) * kRelationCount + static_cast<int>(relation);
}

constexpr int dependent_column(Role relation, Pos pos) {
    return head_column(pos, relation) + kPosCount * kRelationCount;
}

inline float summarise(const GraphFeature& feature, const std::vector<Node>& nodes) {
    int64_t total = 0, counted = 0;
    int largest = 0;
    for (const Node& node : nodes) {
        const int value = feature.value(node);
        if (value < 0) continue;
        total += value;
        ++counted;
        largest = std::max(largest, value);
    }
    if (feature.summary == Summary::total) return total;
    if (feature.summary == Summary::mean) return counted ? static_cast<double>(total) / counted : 0;
    return largest;
}

// Writes kFeatureCount values.
inline void measure(const Graph& graph, float* row) {
    std::fill(row, row + kFeatureCount, 0.0f);
    for (int column = 0; column < kGraphFeatureCount; ++column)
        row[column] = summarise(kGraphFeatures[column], graph.nodes);
    for (const Link& link : graph.links) {
        ++row[head_column(graph.nodes[link.head].pos, link.relation)];
        ++row[dependent_column(link.relation, graph.nodes[link.dependent].pos)];
    }
}

// The words that add to a feature.
inline std::vector<int32_t> find_evidence(const Graph& graph, int column) {
    std::vector<int32_t> words;
    if (column < kGraphFeatureCount) {
        const GraphFeature& feature = kGraphFeatures[column];
        if (is_attribute(feature.counted)) {
            for (int32_t word = 0; word < static_cast<int32_t>(graph.words.size()); ++word)
                if (graph.words[word].role == feature.counted) words.push_back(word);
        } else {
            for (const Node& node : graph.nodes)
                if (feature.value(node) > 0) words.push_back(node.word);
        }
        return words;
    }
    for (const Link& link : graph.links) {
        const Node &head = graph.nodes[link.head], &dependent = graph.nodes[link.dependent];
        if (column == head_column(head.pos, link.relation) || column == dependent_column(link.relation, dependent.pos))
            words.insert(words.end(), {head.word, dependent.word});
    }
    return words;
}

}  // namespace labdep::forms
