"""Labels by rule for COCO's captions (thesis 4.2.3)."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmdoc.corpora import coco
from mmdoc.labels import Label
from mmdoc.pair import Pair

CAPTION_LABEL = Label(mi=6, sc=1.0, type="Photograph", heuristic=True)
MOST_CAPTIONS = 4


def heuristic_labels(corpus: Sequence[Pair], count: int, seed: int) -> list[Pair]:
    """At most `count` COCO pictures, each with 1 to 4 of its captions so that length does not tell MI."""
    by_image: dict[Path | bytes, list[Pair]] = defaultdict(list)
    for pair in corpus:
        if pair.source == coco.SOURCE:
            by_image[pair.image].append(pair)
    # Sorted, as the JSON file and tensorflow-datasets give the same pairs in different orders.
    pictures = sorted(by_image.values(), key=lambda pairs: str(pairs[0].fields.get("image")))
    generator = random.Random(seed)
    labelled = []
    for pairs in generator.sample(pictures, min(count, len(pictures))):
        size = generator.randint(1, min(MOST_CAPTIONS, len(pairs)))
        chosen = generator.sample(sorted(pairs, key=lambda pair: pair.text), size)
        blocks = tuple(block for pair in chosen for block in pair.blocks)
        joined = replace(chosen[0], id=f"heuristic {chosen[0].id}", blocks=blocks, label=CAPTION_LABEL)
        labelled.append(replace(joined, fields={**joined.fields, "text": joined.text}))
    return labelled
