"""What every reader yields: a `Pair`, or a `Rejected` row with its reason."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mmdoc.labels import Label


class Block(NamedTuple):
    """A stretch of text. Paragraphs are split into sentences; headings and captions stay whole."""

    text: str
    kind: Literal["paragraph", "heading", "caption"] = "paragraph"


@dataclass(frozen=True, slots=True)
class Pair:
    """A picture and the text that it stands with."""

    id: str  # unique within its corpus, and tells a person where to look: "line 12", "caption 3071"
    image: Path | bytes  # an absolute path or an encoded picture; readers do not open it
    blocks: tuple[Block, ...]
    source: str  # the corpus's short name, for sampling and for results by source
    article: str = ""  # pairs with the same non-empty value stay on one side of every split
    caption: str = ""  # the picture's own caption: background for a reader, never model input
    label: Label | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the row as the user wrote it

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)


@dataclass(frozen=True, slots=True)
class Rejected:
    """A row that gives no pair."""

    id: str
    kind: str  # a short fixed phrase that rows are counted by: "empty text"
    detail: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def reason(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind


Row = Pair | Rejected
