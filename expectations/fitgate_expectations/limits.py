"""The largest input that fitgate accepts in memory. Anything larger is refused at once."""

from fitgate_expectations.errors import FitgateError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 10_000
MAX_LEVELS = 100_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 8 << 20
MAX_JSON_DEPTH = 100
#: Of a workbook once it is unpacked.
MAX_WORKBOOK_BYTES = 2 << 30
#: What is learned of a table never holds a value or a level that fewer rows share.
FEWEST_SHARING_ROWS = 5


def require_size(rows: int, columns: int) -> None:
    """Refuse a table past the row or column limit."""
    if rows > MAX_ROWS:
        raise FitgateError(
            f"The table has {rows:,} rows, and the limit in memory is {MAX_ROWS:,}. "
            "Pass it as a Spark DataFrame."
        )
    if columns > MAX_COLUMNS:
        raise FitgateError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Pass fewer columns, or check that rows and columns are not swapped."
        )


def require_cell_size(column: str, characters: int) -> None:
    """Refuse a cell past the limit."""
    if characters > MAX_CELL_CHARACTERS:
        raise FitgateError(
            f"A cell in column {column!r} is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
            "Shorten it, or leave the column out of the file."
        )
