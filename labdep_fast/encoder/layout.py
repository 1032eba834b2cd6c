"""What the network says about each word. Tests hold this to csrc/encoder/, which reads it."""

WIDTH = 128  # of the embeddings and of the stream between the layers
RELATIONS = (
    "agent", "patient", "recipient", "oblique", "nominal", "adjective", "adverb", "quantity",
    "marker", "determiner", "auxiliary", "conjunct", "compound", "clause", "root", "other",
)  # fmt: skip
OUTPUTS = {
    "vector": 128,
    "query": 32,
    "key": 32,
    "relation": len(RELATIONS),
    "language": 16,
    "costs": 24,  # twelve in a hypothesis, then twelve in a reference
    "distance": 7,
    "name": 1,
}
HEAD_REACH = 32  # words

# Activations are bytes, in steps of 1 / STEPS_PER_UNIT: signed in the stream, and unsigned within a layer.
STEPS_PER_UNIT = 32

# The respects in which a word can differ from its partner, each with a cost. See csrc/faults/faults.hpp.
RESPECTS = ("sense", "far", "word", "letters", "phrase", "shared", "order", "arc", "relation", "novel", "case")
CONFLICTS = (
    "number", "negation", "opposite", "name", "person", "roles", "markup", "repetition",
    "omission", "addition", "untranslated",
)  # fmt: skip
FEATURES = (
    *(f"wording:{respect}-precision" for respect in RESPECTS),
    "wording:untranslated",
    *(f"wording:{respect}-recall" for respect in RESPECTS),
    "whole:gist",
    "whole:short",
    "whole:long",
    *(f"meaning:{category}" for category in CONFLICTS),
)
