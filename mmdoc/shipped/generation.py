"""Pairs that do not occur by themselves: texts with one detail changed, and texts with another's picture."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmdoc.shipped.examples import Example, targets

# A word is replaced by another of its row. Every word goes both ways, so no word gives the change away.
OPPOSITES = (
    "red blue green yellow black white brown pink orange purple",
    "two three four five",
    "sitting standing running sleeping jumping",
    "sits stands runs sleeps jumps",
    "smiling crying",
    "young old",
    "empty crowded",
    "small large",
    "indoors outdoors",
    "day night",
    "sunny rainy",
    "snow sand grass water mud",
    "beach street forest kitchen field",
)
WRONG_THINGS = (
    "man woman",
    "men women",
    "boy girl",
    "boys girls",
    "dog cat horse bird cow sheep bear zebra giraffe",
    "dogs cats horses birds cows zebras giraffes",
    "car bus train truck boat motorcycle bicycle",
    "pizza sandwich cake salad",
    "soccer tennis baseball basketball hockey",
    "skateboard surfboard snowboard",
    "ball stick frisbee kite",
)
_CHOICES = {
    word: ([other for other in row.split() if other != word], sc)
    for rows, sc in ((OPPOSITES, -1.0), (WRONG_THINGS, -0.5))
    for row in rows
    for word in row.split()
}


def near_misses(examples: Sequence[Example]) -> Iterator[Example]:
    """One changed copy of one caption of each picture, if it has a word to change."""
    for original in {example.picture: example for example in examples if example.source == "caption"}.values():
        text = " ".join(original.sentences).lower()
        chance = random.Random(text)
        if places := [match for match in re.finditer(r"[a-z]+", text) if match[0] in _CHOICES]:
            match = chance.choice(places)
            others, sc = _CHOICES[match[0]]
            changed = text[: match.start()] + chance.choice(others) + text[match.end() :]
            yield replace(original, source="near miss", sentences=(changed,), targets=targets(sc=sc, describes=0.5))


def swaps(examples: Sequence[Example]) -> Iterator[Example]:
    """Each text with the picture of another group. However the text reads, such a pair is unrelated."""
    chance = random.Random(0)
    pictures = sorted({(example.picture, example.group) for example in examples})
    kinds = {"article": "swapped article", "description": "swapped article", "editorial caption": "swapped article"}
    kinds |= dict.fromkeys(("caption", "entailment"), "swapped caption")
    for original in examples:
        picture, group = chance.choice(pictures)
        if original.source in kinds and group not in (original.group, original.text_group):
            unrelated = targets(0, 0.0, describes=0.0)
            yield replace(
                original, source=kinds[original.source], picture=picture, label=None, targets=unrelated, judgment={}
            )


def without_false_contradictions(examples: Sequence[Example], cosine: Callable[[Example], float]) -> list[Example]:
    """Relabel the contradictions that fit their picture no better than most swapped captions do.

    e-SNLI-VE calls any false sentence a contradiction, even one about something else. Here that is unrelated.
    """
    stranger = np.percentile([cosine(example) for example in examples if example.source == "swapped caption"], 85)
    return [
        replace(example, targets=targets(0, 0.0))
        if example.judgment.get("relation") == "contradiction" and cosine(example) < stranger
        else example
        for example in examples
    ]
