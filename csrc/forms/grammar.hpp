// What logical forms make of Universal Dependencies' tags, relations and features.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <unordered_map>

#include "core/segment_symbols.hpp"

namespace labdep::forms {

enum class Pos : uint8_t { noun, propn, pron, verb, adj, adv, num, function, other };
inline constexpr const char* kPosNames[] = {"NOUN", "PROPN", "PRON", "VERB", "ADJ", "ADV", "NUM", "FUNCTION", "OTHER"};
constexpr int kPosCount = std::size(kPosNames);

// What a word is to its head.
enum class Role : uint8_t {
    // The labels of arcs.
    subject, object, recipient, complement, controlled, oblique, associate, possessor, quality, modifier, quantity,
    compound, apposition, coordinate, relative, circumstance, topic, aside, unknown,
    // Function words, which become attributes of their node.
    determiner, preposition, subordinator, conjunction, modal, copula, expletive, negation, classifier,
    // Words that only extend a lemma, make a verb passive, or leave no trace.
    continuation, passive_marker, ignored,
};
inline constexpr const char* kRoleNames[] = {
    "subject", "object", "recipient", "complement", "controlled", "oblique", "associate", "possessor", "quality",
    "modifier", "quantity", "compound", "apposition", "coordinate", "relative", "circumstance", "topic", "aside",
    "unknown", "Determiner", "Preposition", "Subordinator", "Conjunction", "Modals", "Copula", "Expletive", "Negation",
    "Classifier"};
constexpr int kRelationCount = static_cast<int>(Role::determiner);
constexpr int kNamedRoleCount = static_cast<int>(Role::continuation);
static_assert(kNamedRoleCount == std::size(kRoleNames));

constexpr bool is_argument(Role role) { return role <= Role::recipient; }
constexpr bool is_relation(Role role) { return role < Role::determiner; }
constexpr bool is_attribute(Role role) { return !is_relation(role) && role < Role::continuation; }

// The FEATS that describe the language. Typo, Foreign, ExtPos and the like describe the text or the treebank.
enum class Category : uint8_t {
    number, gender, grammatical_case, person, definite, tense, mood, aspect, verb_form, degree, polarity,
    pronoun_type, number_type, reflexive, polite, animacy, evident,
};
inline constexpr const char* kCategoryNames[] = {
    "Number", "Gender", "Case", "Person", "Definite", "Tense", "Mood", "Aspect", "VerbForm", "Degree", "Polarity",
    "PronType", "NumType", "Reflex", "Polite", "Animacy", "Evident"};
constexpr int kCategoryCount = std::size(kCategoryNames);

// For each category, the symbol of an entry such as "Number=Sing", or 0 (which is a tag's symbol) for none.
struct Inflection {
    std::array<Symbol, kCategoryCount> entries{};

    Symbol& operator[](Category category) { return entries[static_cast<int>(category)]; }
    Symbol operator[](Category category) const { return entries[static_cast<int>(category)]; }
};

struct Morphology {
    Inflection inflection;
    bool passive = false, participle = false, non_finite = false, plural = false;
    bool possessive = false, relative = false, negative = false;
};

struct Attachment {
    Role role = Role::unknown;
    bool passive = false;  // the head is passive
    bool agent = false;
};

inline Pos pos_of(Symbol tag) {
    switch (tag) {
        case kNoun: return Pos::noun;
        case kPropn: return Pos::propn;
        case kPron: case kDet: return Pos::pron;
        case kVerb: case kAux: return Pos::verb;
        case kAdj: return Pos::adj;
        case kAdv: return Pos::adv;
        case kNum: return Pos::num;
        case kAdp: case kCconj: case kSconj: case kPart: return Pos::function;
        default: return Pos::other;
    }
}

// For treebanks that label agents plain `obl`.
inline bool marks_agent(std::string_view preposition) {
    return preposition == "by" || preposition == "von" || preposition == "par" || preposition == "por";
}

// Reads each symbol's string once.
class Grammar {
public:
    explicit Grammar(const SymbolTable* symbols) : symbols_(symbols) {}

    const Attachment& attachment(Symbol relation) {
        auto [entry, is_new] = attachments_.try_emplace(relation);
        if (is_new) entry->second = read_relation(symbols_->name(relation));
        return entry->second;
    }

    const Morphology& morphology(Symbol feats) {
        auto [entry, is_new] = morphologies_.try_emplace(feats);
        if (is_new) entry->second = read_feats(feats);
        return entry->second;
    }

private:
    static Attachment read_relation(std::string_view relation) {
        static const std::unordered_map<std::string_view, Role> roles = {
            {"nsubj", Role::subject},        {"csubj", Role::subject},         {"obj", Role::object},
            {"iobj", Role::recipient},       {"ccomp", Role::complement},      {"xcomp", Role::controlled},
            {"obl", Role::oblique},          {"obj:agent", Role::oblique},     {"nmod", Role::associate},
            {"nmod:poss", Role::possessor},  {"det:poss", Role::possessor},    {"amod", Role::quality},
            {"advmod", Role::modifier},      {"nummod", Role::quantity},       {"compound", Role::compound},
            {"appos", Role::apposition},     {"conj", Role::coordinate},       {"list", Role::coordinate},
            {"acl", Role::relative},         {"advcl", Role::circumstance},    {"dislocated", Role::topic},
            {"parataxis", Role::aside},      {"discourse", Role::aside},       {"vocative", Role::aside},
            {"det", Role::determiner},       {"case", Role::preposition},      {"mark", Role::subordinator},
            {"cc", Role::conjunction},       {"aux", Role::modal},             {"cop", Role::copula},
            {"expl", Role::expletive},       {"clf", Role::classifier},        {"fixed", Role::continuation},
            {"flat", Role::continuation},    {"goeswith", Role::continuation}, {"compound:prt", Role::continuation},
            {"punct", Role::ignored},        {"aux:pass", Role::passive_marker},
            {"expl:pass", Role::passive_marker},
        };
        const size_t colon = relation.find(':');
        const std::string_view subtype = colon == relation.npos ? "" : relation.substr(colon + 1);
        auto known = roles.find(relation);
        if (known == roles.end()) known = roles.find(relation.substr(0, colon));
        return {known == roles.end() ? Role::unknown : known->second, subtype == "pass" || relation == "obl:agent",
                subtype == "agent"};
    }

    Morphology read_feats(Symbol feats) const {
        Morphology morphology;
        for (const Feature& feature : symbols_->features(feats)) {
            const std::string &type = symbols_->name(feature.type), &entry = symbols_->name(feature.entry);
            for (int category = 0; category < kCategoryCount; ++category)
                if (type == kCategoryNames[category]) morphology.inflection.entries[category] = feature.entry;
            morphology.passive |= entry == "Voice=Pass";
            morphology.participle |= entry == "VerbForm=Part";
            morphology.non_finite |= type == "VerbForm" && entry != "VerbForm=Fin";
            morphology.plural |= type == "Number" && entry != "Number=Sing";
            morphology.possessive |= entry == "Poss=Yes";
            morphology.relative |= type == "PronType" && entry.find("Rel") != entry.npos;
            morphology.negative |= entry == "Polarity=Neg";
        }
        return morphology;
    }

    const SymbolTable* symbols_;
    std::unordered_map<Symbol, Attachment> attachments_;
    std::unordered_map<Symbol, Morphology> morphologies_;
};

}  // namespace labdep::forms
