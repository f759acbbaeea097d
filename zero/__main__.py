"""Where the `zero` command starts."""

import gc


def main() -> None:
    # What imports create lives as long as the process. Collecting among it would take a quarter of `zero ls`.
    gc.disable()
    from zero.cli import app

    gc.freeze()
    gc.enable()
    app.main()


if __name__ == "__main__":
    main()
