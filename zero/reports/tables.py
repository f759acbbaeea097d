"""Results as tidy tables, with a row for each observation: for CSV files and for pandas."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from zero.runtime.extras import require

if TYPE_CHECKING:
    from zero.reports.comparison import Comparison
    from zero.reports.curves import RunSummary
    from zero.studies.records import Sweep

Row = dict[str, Any]


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula."""
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + cell


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text is quoted and numbers are not."""
    columns = list({key: None for row in rows for key in row})
    table = csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(map(as_text, columns))
    for row in rows:
        table.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns))
    return text.getvalue()


def with_settings(row: Row, settings: Mapping[str, Any], after: str) -> Row:
    """Insert a column for each setting after the column `after`. A name that is taken gets the prefix `settings.`."""
    named = {f"settings.{key}" if key in row else key: value for key, value in settings.items()}
    keys = list(row)
    return {key: row[key] for key in keys[: keys.index(after) + 1]} | named | row


def to_frame(result: "Sweep | Comparison | RunSummary | Sequence[Any]") -> Any:
    """A pandas DataFrame: of a sweep's variants, a comparison's checkpoints, a run's metrics, or any list of rows."""
    require("pandas", "A DataFrame", "pandas")
    import pandas

    return pandas.DataFrame(result.rows() if hasattr(result, "rows") else msgspec.to_builtins(result))
