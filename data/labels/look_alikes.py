"""Class names that look like variants of each other."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

_WORD = re.compile(r"[^\W_]+|[<>+#]|-(?=\d|$)|(?<=\d)\.(?=\d)")


def _skeleton(name: str) -> str:
    """Without accents, punctuation, plurals, or the order of the words."""
    text = "".join(
        c for c in unicodedata.normalize("NFKD", name.casefold()) if not "\u0300" <= c <= "\u036f"
    )
    words = [word for word in _WORD.findall(re.sub("['’]", "", text)) if word != "and"]
    return "".join(re.sub(r"(?<=..)(ies|es|s|e|y)$", "", word) for word in words)


def _look_alike_keys(name: str, typos: bool) -> Iterable[str]:
    skeleton = _skeleton(name)
    yield skeleton
    yield " ".join(sorted(map(_skeleton, re.split(r"[\s,&/_-]+", name)))).strip()
    # One slip of the keyboard, but not in the first letters or in a digit.
    if typos and len(skeleton) >= 7:
        slips = (at for at in range(2, len(skeleton)) if skeleton[at].isalpha())
        yield from (skeleton[:at] + skeleton[at + 1 :] for at in slips)


def name_variants(names: Sequence[str], typos: bool = True) -> list[list[str]]:
    by_key = defaultdict(set)
    for name in names:
        for key in filter(None, _look_alike_keys(name, typos)):
            by_key[key].add(name)
    groups = {frozenset(group) for group in by_key.values() if 1 < len(group) <= 5}
    return sorted(sorted(group) for group in groups if not any(group < other for other in groups))
