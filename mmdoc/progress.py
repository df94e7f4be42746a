"""Messages and progress bars. Both go to standard error, which leaves standard output for results."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LOG_LINES = 30


def say(message: str) -> None:
    if sys.stderr.isatty():
        tqdm.write(message, file=sys.stderr)
    else:
        print(message, file=sys.stderr)


def bar(items: Iterable | None, description: str, **options: Any) -> tqdm:
    if sys.stderr.isatty():
        return tqdm(items, description, leave=False, dynamic_ncols=True, **options)
    wait = SECONDS_BETWEEN_LOG_LINES
    timing = {"delay": wait, "mininterval": wait, "maxinterval": 10 * wait}
    return tqdm(items, description, leave=False, file=_Lines(), ncols=0, **options | timing)


class _Lines:
    """In a log file, each state of a bar is a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())
