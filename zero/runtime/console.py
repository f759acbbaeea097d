"""Messages for a person. They go to standard error, so that standard output holds results alone."""

import sys


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
