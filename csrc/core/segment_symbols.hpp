// The process-wide table of tags, relations and FEATS strings.
#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/forest.hpp"

namespace labdep {

// The universal tags are interned first, so their symbols are constants.
enum Tag : Symbol {
    kNoun, kVerb, kAdj, kAdv,  // the four that WordNet has
    kPropn, kNum, kIntj, kPron, kDet, kAdp, kAux, kCconj, kSconj, kPart, kSym, kX, kPunct,
    kUniversalTags
};

constexpr Symbol kRootRelation = kUniversalTags;  // "root"

struct Feature {
    Symbol type;   // "Number"
    Symbol entry;  // "Number=Sing"
};

// One thread at a time may intern (Python's callers hold the GIL). Entries never move or change, so any thread may
// read those that it knows of meanwhile. There is one table, in the segment module, and others reach it by pointer.
class SymbolTable {
public:
    static constexpr int kSymbolBits = 20;

    SymbolTable() {
        for (const char* tag : {"NOUN", "VERB", "ADJ", "ADV", "PROPN", "NUM", "INTJ", "PRON", "DET", "ADP", "AUX",
                                "CCONJ", "SCONJ", "PART", "SYM", "X", "PUNCT"})
            intern(tag);
        intern("root");
    }

    Symbol intern(std::string_view name) {
        if (auto known = symbols_.find(name); known != symbols_.end()) return known->second;
        const Symbol symbol = static_cast<Symbol>(symbols_.size());
        if (symbol == kChunks * kChunkSize)
            throw std::invalid_argument("more than a million distinct tags, relations and FEATS values");
        auto& chunk = chunks_[symbol / kChunkSize];
        if (!chunk) chunk = std::make_unique<Entry[]>(kChunkSize);
        Entry& entry = chunk[symbol % kChunkSize];
        entry.name = name;
        symbols_.emplace(entry.name, symbol);
        for (size_t start = 0, end; start < name.size(); start = end + 1) {
            end = std::min(name.find('|', start), name.size());
            const std::string_view part = name.substr(start, end - start);
            if (!part.empty() && part != "_")
                entry.features.push_back({intern(part.substr(0, part.find('='))), intern(part)});
        }
        return symbol;
    }

    const std::string& name(Symbol symbol) const { return at(symbol).name; }

    // The symbol read as a FEATS string.
    const std::vector<Feature>& features(Symbol symbol) const { return at(symbol).features; }

private:
    static constexpr Symbol kChunkSize = 1024, kChunks = (1 << kSymbolBits) / kChunkSize;

    struct Entry {
        std::string name;
        std::vector<Feature> features;
    };

    const Entry& at(Symbol symbol) const { return chunks_[symbol / kChunkSize][symbol % kChunkSize]; }

    std::unique_ptr<Entry[]> chunks_[kChunks];
    std::unordered_map<std::string_view, Symbol> symbols_;
};

}  // namespace labdep
