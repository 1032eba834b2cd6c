"""spaCy makes a token of extra white space. It is no word, so the words around it are numbered again."""


def heads_without_spaces(heads: list[int], space_heads: dict[int, int]) -> list[int]:
    """From the words' heads as the file numbers them, their heads as they would be with no spaces. 0 is the root.

    A word that hangs from a space takes that space's head. A head outside the sentence stays outside it.
    """
    words = [token for token in range(1, len(heads) + len(space_heads) + 1) if token not in space_heads]
    places = {token: place for place, token in enumerate([0, *words])}
    unplaced = dict(space_heads)
    for space in space_heads:
        chain, token = [], space
        while token in unplaced:
            chain.append(token)
            token = unplaced.pop(token)
        places.update(dict.fromkeys(chain, places.get(token, 0)))
    return [places.get(head, len(heads) + 1) for head in heads]
