// The logical form of a segment's best parse.
//
// Content words become nodes, and every other word is folded into the node above it. Each node then has one
// surface arc, from its parent. The graph's arcs come from those: a passive's subject becomes its object and its
// agent the subject, a relative pronoun gives way to its noun, and predicates that lack an argument borrow it.
// Nodes are numbered parents first, so one pass in order sees what a parent has to hand down.
#pragma once

#include <vector>

#include "forms/grammar.hpp"
#include "core/segment.hpp"

namespace labdep::forms {

constexpr int32_t kNone = -1;

struct Node {
    int32_t word = 0;
    Pos pos = Pos::other;
    const Morphology* own = nullptr;  // of the content word
    Inflection inflection;            // with that of its determiners and auxiliaries

    int32_t parent = kNone;
    Role role = Role::unknown;  // on the surface, towards the parent
    int32_t depth = 1;
    std::array<int32_t, kNamedRoleCount> dependents{};  // on the surface, by role
    int32_t subject = kNone;                            // on the surface, its own or borrowed
    int32_t object = kNone;                             // on the surface
    int32_t agent = kNone;
    int32_t last_conjunct = kNone, previous_conjunct = kNone;  // a list of the conjuncts that hang on a node

    bool passive = false, is_agent = false, has_auxiliary = false, has_non_modal = false;
    bool repeats_lemma = false, unlike_first_conjunct = false, disagrees_with_subject = false;
    int32_t arcs_in = 0, arcs_out = 0;

    int count(Role dependent) const { return dependents[static_cast<int>(dependent)]; }
    bool is_noun() const { return pos == Pos::noun || pos == Pos::propn; }
    bool is_predicate() const {
        return count(Role::copula) || (pos == Pos::verb && role != Role::quality && role != Role::compound);
    }

    int attribute_count() const {
        int total = passive;
        for (Symbol entry : inflection.entries) total += entry != 0;
        for (int attribute = kRelationCount; attribute < kNamedRoleCount; ++attribute)
            total += dependents[attribute] > 0;
        return total;
    }
};

struct Link {
    int32_t head;
    Role relation;
    int32_t dependent;
};

struct Placement {
    int32_t node = kNone;  // the one that the word is, stands for or is folded into
    Role role = Role::ignored;
};

// Reusable for many segments, by one thread.
class Graph {
public:
    std::vector<Node> nodes;
    std::vector<Link> links;
    std::vector<Placement> words;

    explicit Graph(const SymbolTable* symbols) : grammar_(symbols) {}

    void build(const Segment& segment) {
        nodes.clear();
        links.clear();
        surface_.clear();
        words.assign(segment.size(), {});
        lemma_seen_.assign(segment.lemmas.size(), false);
        parse_.resize(segment.size());
        segment.read_parse(0, parse_.data());
        order_words();
        for (int32_t word : order_) place(segment, word);
        for (Node& node : nodes) inherit_voice(node);
        find_agents(segment);
        for (const Link& arc : surface_) add(arc.head, arc.relation, arc.dependent);
        for (int32_t node = 0; node < static_cast<int32_t>(nodes.size()); ++node) borrow_arguments(node);
    }

private:
    // An argument is shared with this many of its conjuncts at most, which keeps the arcs linear in the words.
    static constexpr int kMaxConjuncts = 16;

    // Breadth first from the roots, and left to right among sisters.
    void order_words() {
        const int32_t count = static_cast<int32_t>(parse_.size());
        first_child_.assign(count + 1, kNone);  // slot 0 is for the roots
        next_sister_.resize(count);
        for (int32_t word = count; word-- > 0;)
            next_sister_[word] = std::exchange(first_child_[parse_[word].head + 1], word);
        order_.clear();
        for (size_t visited = 0; visited <= order_.size(); ++visited) {
            const int32_t head = visited ? order_[visited - 1] : kRoot;
            for (int32_t word = first_child_[head + 1]; word != kNone; word = next_sister_[word])
                order_.push_back(word);
        }
    }

    void place(const Segment& segment, int32_t word) {
        const Word& token = segment.words[word];
        const Attachment& attachment = grammar_.attachment(parse_[word].relation);
        const Morphology& morphology = grammar_.morphology(token.feats);
        const int32_t host = parse_[word].head == kRoot ? kNone : words[parse_[word].head].node;
        Role role = attachment.role;
        if (token.tag == kPunct) role = Role::ignored;
        else if (host == kNone) role = Role::unknown;
        else if (role == Role::determiner && morphology.possessive) role = Role::possessor;
        else if (role == Role::modifier && morphology.negative) role = Role::negation;

        words[word] = {host, role};
        if (host != kNone) {
            nodes[host].passive |= attachment.passive;
            if (static_cast<int>(role) < kNamedRoleCount) ++nodes[host].dependents[static_cast<int>(role)];
        }
        if (!is_relation(role)) {
            if (host != kNone) fold(nodes[host], role, token.tag, morphology);
            return;
        }
        const bool stands_for_noun = morphology.relative && token.tag == kPron && is_argument(role) &&
                                     nodes[host].role == Role::relative;
        const int32_t node = stands_for_noun ? nodes[host].parent : add_node(word, token, morphology, host, role);
        words[word].node = node;
        if (host != kNone) attach(host, role, node, attachment.agent);
    }

    int32_t add_node(int32_t word, const Word& token, const Morphology& morphology, int32_t parent, Role role) {
        Node& node = nodes.emplace_back();
        node.word = word;
        node.pos = pos_of(token.tag);
        node.own = &morphology;
        node.inflection = morphology.inflection;
        node.passive = morphology.passive;
        node.parent = parent;
        node.role = role;
        if (parent != kNone) node.depth = nodes[parent].depth + 1;
        node.repeats_lemma = lemma_seen_[token.lemma] && node.pos != Pos::pron;
        lemma_seen_[token.lemma] = true;
        return static_cast<int32_t>(nodes.size()) - 1;
    }

    void attach(int32_t head_index, Role role, int32_t dependent_index, bool agent) {
        surface_.push_back({head_index, role, dependent_index});
        Node &head = nodes[head_index], &dependent = nodes[dependent_index];
        if (role == Role::subject) head.subject = dependent_index;
        if (role == Role::object || (role == Role::recipient && head.object == kNone)) head.object = dependent_index;
        if (agent) head.agent = dependent_index;
        if (role == Role::coordinate) {
            dependent.previous_conjunct = std::exchange(head.last_conjunct, dependent_index);
            dependent.unlike_first_conjunct = head.pos != dependent.pos && !(head.is_noun() && dependent.is_noun());
        }
    }

    static void fold(Node& node, Role role, Symbol tag, const Morphology& morphology) {
        const Inflection& inflection = morphology.inflection;
        if (role == Role::determiner)
            for (Category category :
                 {Category::definite, Category::number, Category::gender, Category::grammatical_case})
                if (!node.inflection[category]) node.inflection[category] = inflection[category];
        const bool auxiliary = role == Role::modal || role == Role::copula || role == Role::passive_marker;
        node.has_auxiliary |= auxiliary;
        node.has_non_modal |= role == Role::modal && tag != kAux;
        // The finite auxiliary carries the clause's tense and agreement.
        if (auxiliary && !morphology.non_finite)
            for (Category category :
                 {Category::tense, Category::mood, Category::person, Category::number, Category::verb_form})
                if (inflection[category] && (category != Category::number || !node.is_noun()))
                    node.inflection[category] = inflection[category];
    }

    // In "was arrested and charged" only the first verb has the auxiliary.
    void inherit_voice(Node& node) {
        if (node.role == Role::coordinate && node.own->participle && !node.has_auxiliary && node.subject == kNone)
            node.passive |= nodes[node.parent].passive;
    }

    void find_agents(const Segment& segment) {
        for (int32_t word : order_) {
            if (words[word].role != Role::preposition) continue;
            const int32_t index = words[word].node;
            Node& phrase = nodes[index];
            if (phrase.role != Role::oblique || !nodes[phrase.parent].passive) continue;
            int32_t& agent = nodes[phrase.parent].agent;
            if (agent == kNone && marks_agent(segment.lemmas[segment.words[word].lemma])) agent = index;
            if (agent != index) continue;
            words[word].role = Role::ignored;
            phrase.is_agent = true;
            --phrase.dependents[static_cast<int>(Role::preposition)];
        }
    }

    void borrow_arguments(int32_t index) {
        Node& node = nodes[index];
        if (node.subject != kNone) {
            const Node& subject = nodes[node.subject];
            const Symbol number = node.inflection[Category::number], wanted = subject.inflection[Category::number];
            node.disagrees_with_subject =
                node.pos == Pos::verb && number && wanted && number != wanted && !subject.count(Role::coordinate);
            return;
        }
        if (node.parent == kNone || node.count(Role::expletive)) return;
        node.subject = understood_subject(node);
        if (node.subject != kNone) add(index, Role::subject, node.subject);
        // In "bought and ate apples" the object hangs on the first verb but follows both.
        const Node& first = nodes[node.parent];
        if (node.role == Role::coordinate && node.pos == Pos::verb && node.object == kNone && first.object != kNone &&
            nodes[first.object].word > node.word)
            add(index, Role::object, first.object);
    }

    int32_t understood_subject(const Node& node) const {
        const Node& parent = nodes[node.parent];
        const bool non_finite = node.is_predicate() && node.own->non_finite && !node.count(Role::modal);
        switch (node.role) {
            case Role::controlled: return parent.object != kNone ? parent.object : parent.subject;
            case Role::coordinate: return node.is_predicate() || parent.count(Role::copula) ? parent.subject : kNone;
            case Role::circumstance: return non_finite ? parent.subject : kNone;
            case Role::relative: return non_finite && !node.count(Role::subordinator) ? node.parent : kNone;
            default: return kNone;
        }
    }

    // Adds the arc for a surface role, and shares it with the conjuncts of an argument.
    void add(int32_t head, Role role, int32_t dependent) {
        if (dependent == nodes[head].agent) role = Role::subject;
        else if (role == Role::subject && nodes[head].passive)
            role = nodes[head].count(Role::object) ? Role::recipient : Role::object;
        link(head, role, dependent);
        if (!is_argument(role)) return;
        int32_t conjunct = nodes[dependent].last_conjunct;
        for (int shared = 0; conjunct != kNone && shared < kMaxConjuncts; ++shared) {
            // A relative clause belongs to the conjunct that it follows, not to the later ones.
            if (nodes[head].parent != dependent || nodes[conjunct].word < nodes[head].word) link(head, role, conjunct);
            conjunct = nodes[conjunct].previous_conjunct;
        }
    }

    void link(int32_t head, Role relation, int32_t dependent) {
        links.push_back({head, relation, dependent});
        ++nodes[head].arcs_out;
        ++nodes[dependent].arcs_in;
    }

    Grammar grammar_;
    std::vector<Arc> parse_;
    std::vector<Link> surface_;
    std::vector<int32_t> order_, first_child_, next_sister_;
    std::vector<bool> lemma_seen_;
};

}  // namespace labdep::forms
