"""Parquet files, a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path

from mmdoc.corpora.rows import Record
from mmdoc.errors import MmdocError

BATCH_ROWS = 64  # small, as each row may hold a picture


def read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            rows = (row for batch in file.iter_batches(BATCH_ROWS, use_threads=False) for row in batch.to_pylist())
            for number, fields in enumerate(rows, 1):
                yield Record(f"row {number}", fields)
    except (pyarrow.ArrowException, OSError) as error:
        raise MmdocError(f"cannot read {path} as Parquet: {' '.join(str(error).split())}") from error
