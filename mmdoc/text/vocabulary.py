"""Words and their ids."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mmdoc.files import write_text


class Vocabulary:
    """Id 0 is padding, words follow by falling frequency, and the last id stands for all other words.

    The file has a word and its count on each line; the line number is the id.
    """

    def __init__(self, counts: Mapping[str, int], min_count: int = 1) -> None:
        kept = sorted((-count, word) for word, count in counts.items() if count >= min_count)
        self.counts = {word: -count for count, word in kept}
        self.ids = {word: number for number, word in enumerate(self.counts, start=1)}
        self.unknown = len(self.ids) + 1

    def __len__(self) -> int:
        return self.unknown + 1

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.ids.get(word, self.unknown) for word in words]

    def save(self, path: Path) -> None:
        write_text(path, "".join(f"{word} {count}\n" for word, count in self.counts.items()))

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        lines = (line.split() for line in path.read_text(encoding="utf-8").split("\n") if line)
        return cls({word: int(count) for word, count in lines})
