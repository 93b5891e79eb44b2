"""Made-up display names, in the shapes that make a search hard: common words, shared stems, and Chinese."""

import numpy as np
import polars as pl

SYLLABLES = [first + vowel for first in ["", *"bcdfghjklmnprstvwz", "ch", "th"] for vowel in "aeiouyéö"]
WORDS = 50_000
CHINESE_CHARACTERS = 3000


def made_up_names(count: int) -> pl.Series:
    """Two in five are two words, two a word and digits, and one three Chinese characters.

    Words and characters follow Zipf's law, so the commonest word is in about one name in ten.
    """
    random = np.random.default_rng(3)
    words = ["".join(random.choice(SYLLABLES, random.integers(2, 5))).title() for _ in range(WORDS)]
    characters = [chr(0x4E00 + code) for code in random.choice(20_000, CHINESE_CHARACTERS, replace=False)]

    def drawn(texts: list[str]) -> pl.Expr:
        places = np.exp(random.random(count) * np.log(len(texts) + 1)).astype(np.int32) - 1
        return pl.lit(pl.Series(texts).gather(places))

    shape, digits = pl.lit(random.integers(5, size=count)), pl.lit(random.integers(100_000, size=count))
    return pl.select(
        pl.when(shape < 2)
        .then(pl.concat_str(drawn(words), drawn(words), separator=" "))
        .when(shape < 4)
        .then(pl.concat_str(drawn(words), digits))
        .otherwise(pl.concat_str(drawn(characters), drawn(characters), drawn(characters)))
    ).to_series()


def typed_searches(names: list[str]) -> list[str]:
    """What a search box sends while someone types each name, and then the name with a wrong last letter."""
    return [(name + "q")[: length + 1] for name in names for length in range(len(name) + 1)]
