"""Reading the files that people type."""

from pathlib import Path

from zero.errors import UsageError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit // 1024:,} KiB.")
    return data


def read_text(path: Path, limit: int, encoding: str | None = None, errors: str = "strict") -> str:
    """The text of a file of at most `limit` bytes, in UTF-8 unless told otherwise, without any byte-order mark."""
    return decode(path, read_bytes(path, limit), encoding, errors)


def decode(path: Path, data: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    try:
        text = data.decode(encoding or "utf-8", errors).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(
            f"Cannot read {path} in the unknown encoding {encoding!r}. Try cp932, gbk or utf-16."
        ) from None
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None
    if "\0" in text.strip("\0"):  # as in UTF-16
        raise wrong_encoding(path, encoding)
    return text


def wrong_encoding(path: Path, encoding: str | None) -> UsageError:
    return UsageError(
        f"{path} is not {encoding or 'UTF-8'} text. Save it in the encoding UTF-8. `zero analyze` can also be told "
        "another, as in --encoding cp932 (Japanese), gbk (Chinese), cp949 (Korean) or utf-16."
    )


def not_empty(path: Path, text: str) -> str:
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    return text
