"""Changes one value in a stored file's JSON, for property tests."""

from hypothesis import strategies as st

_any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3),
)


def json_in_place_of(old):
    """Mostly a value of the same type and shape, since any other is refused at the first check."""
    if isinstance(old, list):
        alike = st.permutations(old)
    elif isinstance(old, str):
        alike = st.permutations(old).map("".join) | st.text(max_size=3)
    elif isinstance(old, bool):
        alike = st.booleans()
    else:
        alike = st.floats() if isinstance(old, float) else st.integers(-1, 300) | st.just(old)
    return st.sampled_from([alike, alike, alike, _any_json]).flatmap(lambda strategy: strategy)


def change_one_value(data, holder):
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    holder[key] = data.draw(json_in_place_of(holder[key]))
