"""The stored pictures: each one once, resized to the square that views are cut from."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from PIL import Image

from mmdoc.config import Settings
from mmdoc.errors import RowError
from mmdoc.parallel import map_ahead
from mmdoc.progress import bar
from mmdoc.records.schema import decode_picture, encode_picture
from mmdoc.records.shards import Shards, write_shards
from mmdoc.views import square

PER_SHARD = 2000


def write_pictures(folder: Path, sources: Mapping[str, Path | bytes], settings: Settings) -> dict[str, RowError]:
    """Store the pictures under their keys, and return the error of each one that could not be read."""
    failures: dict[str, RowError] = {}

    def prepare(key: str) -> bytes | None:
        try:
            picture = square(sources[key], settings)
        except RowError as error:
            failures[key] = error
            return None
        encoded = io.BytesIO()
        if settings.model.encoder == "siglip":  # lossless, so that training sees the vectors that scoring will
            picture.save(encoded, "PNG", compress_level=1)
        else:
            picture.save(encoded, "JPEG", quality=92)
        return encode_picture(key, encoded.getvalue())

    prepared = bar(map_ahead(prepare, sorted(sources), 16), "pictures", total=len(sources), unit=" pictures")
    write_shards(folder, {"pictures": filter(None, prepared)}, PER_SHARD)
    return failures


class Pictures(Mapping[str, Image.Image]):
    def __init__(self, folder: Path) -> None:
        self.shards = Shards(folder)
        self.numbers = {decode_picture(data)[0]: number for number, data in enumerate(self.shards)}

    def __getitem__(self, key: str) -> Image.Image:
        return Image.open(io.BytesIO(decode_picture(self.shards[self.numbers[key]])[1]), formats=["JPEG", "PNG"])

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)
