"""Parquet files, a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmdoc.corpora.rows import Record
from mmdoc.errors import MmdocError

BATCH_ROWS = 64  # small, as each row may hold a picture


class ParquetFields(dict):
    """A row that knows its columns' Arrow types, so that it can be written back as it was."""

    def __init__(self, values: dict[str, Any], types: dict[str, Any]) -> None:
        super().__init__(values)
        self.types = types


def read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            rows = (row for batch in file.iter_batches(BATCH_ROWS, use_threads=False) for row in batch.to_pylist())
            types = {column.name: column.type for column in file.schema_arrow}
            for number, fields in enumerate(rows, 1):
                yield Record(f"row {number}", ParquetFields(fields, types))
    except (pyarrow.ArrowException, OSError) as error:
        raise MmdocError(f"cannot read {path} as Parquet: {' '.join(str(error).split())}") from error
