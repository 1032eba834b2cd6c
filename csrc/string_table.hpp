// A read-only map from strings to strings, loaded from "key<TAB>value" lines in a millisecond or two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace labdep {

// Removes and returns the text up to the first separator.
inline std::string_view take_field(std::string_view& text, char separator) {
    const size_t end = std::min(text.find(separator), text.size());
    const std::string_view field = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return field;
}

class StringTable {
   public:
    explicit StringTable(std::string lines) : text_(std::move(lines)) {
        for (std::string_view rest = text_; !rest.empty();) {
            std::string_view line = take_field(rest, '\n');
            const auto start = static_cast<uint32_t>(line.data() - text_.data());
            const auto key = static_cast<uint32_t>(take_field(line, '\t').size());
            rows_.push_back({start, key, static_cast<uint32_t>(line.size())});
        }
        size_t size = 2;
        while (size < 2 * rows_.size()) size *= 2;
        slots_.assign(size, -1);
        for (int row = 0; row < this->size(); ++row) slots_[slot(key(row))] = row;
    }

    int size() const { return static_cast<int>(rows_.size()); }
    int find(std::string_view wanted) const { return slots_[slot(wanted)]; }  // the row, or -1
    bool contains(std::string_view wanted) const { return find(wanted) >= 0; }
    std::string_view key(int row) const { return {text_.data() + rows_[row].start, rows_[row].key}; }
    std::string_view value(int row) const {
        const Row& found = rows_[row];
        return found.value ? std::string_view(text_.data() + found.start + found.key + 1, found.value) : "";
    }

   private:
    struct Row {
        uint32_t start, key, value;
    };

    size_t slot(std::string_view wanted) const {
        size_t at = std::hash<std::string_view>()(wanted) & (slots_.size() - 1);
        while (slots_[at] >= 0 && key(slots_[at]) != wanted) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    std::string text_;
    std::vector<Row> rows_;
    std::vector<int32_t> slots_;
};

}  // namespace labdep
