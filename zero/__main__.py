"""Where the `zero` command starts."""

import gc
import sys

from zero.errors import ZeroError
from zero.runtime.streams import protect_streams
from zero.runtime.systems import check_system


def main() -> None:
    try:
        check_system()
    except ZeroError as error:
        sys.exit(f"Error: {error}")
    protect_streams()
    # What imports create lives as long as the process. Collecting among it would take a quarter of `zero ls`.
    gc.disable()
    from zero.cli import app

    gc.freeze()
    gc.enable()
    app.main()


if __name__ == "__main__":
    main()
