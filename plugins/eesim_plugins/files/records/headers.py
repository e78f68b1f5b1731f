"""What a column's header says that it holds."""

import re
from collections.abc import Collection
from enum import Enum


class Evidence(Enum):
    SURE = "It names what is wanted, and has no word that could make it something else."
    POSSIBLE = "It names what is wanted, beside a word that we do not know."
    NONE = "It does not name what is wanted, or names another kind of it."


def words(title: str) -> set[str]:
    """Of a header in any style: `DryBulb`, `dry_bulb` and `Dry-bulb` are alike."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()))


def made_of(title: str, vocabulary: Collection[str]) -> bool:
    """Whether a header has only numbers and these words, which may be run together."""
    long = [word for word in vocabulary if len(word) > 2]

    def joined(text: str) -> bool:
        return not text or any(joined(text[len(w) :]) for w in long if text.startswith(w))

    # A letter in a one-byte encoding arrives as its code, such as \xb0.
    plain = re.sub(r"\\x[0-9a-f]{2}|\d", " ", title)
    return all(word in vocabulary or (len(word) < 50 and joined(word)) for word in words(plain))
