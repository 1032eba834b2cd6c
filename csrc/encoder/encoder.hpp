// Text in, analysis out.
#pragma once

#include "encoder/heads.hpp"
#include "meaning/meaning.hpp"

namespace labdep::encoder {

// It points into the arrays of an encoder's file, which its owner keeps alive, and never changes once set up.
struct Encoder {
    Vocabulary vocabulary;
    Network network;
    DistanceCurves curves;
    const float* centres = nullptr;  // [language, kLanguageWidth], of length 1
    int languages = 0;
    meaning::Lexicon lexicon;
    Isa isa = chosen_isa();

    void prepare() { network.prepare(isa); }

    // Fills in the rest of `analysis` from its text. Any number of threads may call it at once.
    void analyse(Analysis& analysis) const;
};

}  // namespace labdep::encoder
