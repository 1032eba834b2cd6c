#include "tuning/mira.hpp"

#include <algorithm>

namespace labdep {

Mira::Mira(Sentences sentences, SparseRows features, const double* gains, std::vector<double> weights,
           double largest_step)
    : sentences_(sentences),
      features_(features),
      gains_(gains),
      largest_step_(largest_step),
      weights_(std::move(weights)),
      lag_(weights_.size()) {}

void Mira::visit(int64_t sentence) {
    int64_t hope = sentences_.offsets[sentence], fear = hope;
    double hope_score = model_score(hope), fear_score = hope_score;
    for (int64_t row = hope + 1; row < sentences_.offsets[sentence + 1]; ++row) {
        const double score = model_score(row);
        if (score + gains_[row] > hope_score + gains_[hope]) hope = row, hope_score = score;
        if (score - gains_[row] > fear_score - gains_[fear]) fear = row, fear_score = score;
    }
    const double loss = (gains_[hope] - gains_[fear]) - (hope_score - fear_score);
    if (loss > 0) {
        subtract_rows(hope, fear);
        double squared_norm = 0;
        for (const auto& entry : difference_) squared_norm += entry.second * entry.second;
        const double step = squared_norm > 0 ? std::min(largest_step_, loss / squared_norm) : 0;
        for (const auto& [column, value] : difference_) {
            weights_[column] += step * value;
            lag_[column] += static_cast<double>(visits_) * step * value;
        }
    }
    ++visits_;
}

void Mira::average(double* weights) const {
    const double visits = static_cast<double>(std::max<int64_t>(visits_, 1));
    for (size_t column = 0; column < weights_.size(); ++column)
        weights[column] = weights_[column] - lag_[column] / visits;
}

double Mira::model_score(int64_t row) const {
    double score = 0;
    for (int64_t i = features_.starts[row]; i < features_.starts[row + 1]; ++i)
        score += weights_[features_.columns[i]] * features_.values[i];
    return score;
}

void Mira::subtract_rows(int64_t hope, int64_t fear) {
    const auto& [starts, columns, values] = features_;
    difference_.clear();
    for (int64_t h = starts[hope], f = starts[fear]; h < starts[hope + 1] || f < starts[fear + 1];) {
        const int32_t hope_column = h < starts[hope + 1] ? columns[h] : INT32_MAX;
        const int32_t fear_column = f < starts[fear + 1] ? columns[f] : INT32_MAX;
        const int32_t column = std::min(hope_column, fear_column);
        const double hope_value = hope_column == column ? values[h++] : 0;
        const double fear_value = fear_column == column ? values[f++] : 0;
        difference_.emplace_back(column, hope_value - fear_value);
    }
}

}  // namespace labdep
