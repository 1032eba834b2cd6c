"""Words as a reader counts them, for rates and lengths. No score depends on this."""

import re

_HAN_AND_KANA = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_OTHER_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer

# In scripts without spaces a word is a Han or kana character, as in MQM's counts, or four characters of another.
WORD = re.compile(rf"[{_HAN_AND_KANA}]|[{_OTHER_UNSPACED}]{{1,4}}|\w[^\s{_HAN_AND_KANA}{_OTHER_UNSPACED}]*")


def count_words(text: str) -> int:
    return len(WORD.findall(text))
