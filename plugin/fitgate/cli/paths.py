"""Names the files that a command writes, and refuses before any work those that it must not."""

from pathlib import Path

from fitgate.core.settings import CommandSettings
from fitgate_expectations.errors import FitgateError


def require_distinct_files(data: Path, files: CommandSettings) -> None:
    """Refuse, before any work, a report that has no folder or would overwrite another file."""
    taken = {Path(name).resolve() for name in (data, files.output, files.suite) if name}
    for name in filter(None, (files.report, files.junit)):
        path = Path(name).resolve()
        if path in taken:
            raise FitgateError(
                f"Writing {name} would overwrite another file of this run. Rename it."
            )
        if not path.parent.is_dir():
            raise FitgateError(f"The folder of {name} does not exist. Create it first.")
        taken.add(path)


def writable(data: Path, path: str | Path | None) -> Path:
    """The path of an output table, if it can be written."""
    from fitgate.files import require_writable

    if path is None:
        raise FitgateError("Name the file to write with `-o`, such as `-o repaired.csv`.")
    require_writable(path, input_path=data)
    return Path(path)


def beside(output: Path, label: str, suffix: str | None = None) -> Path:
    """`out.csv.gz` gives `out.LABEL.csv.gz`."""
    packed = output.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip")
    own_suffix = "".join(output.suffixes[-2 if packed else -1 :])
    return output.with_name(f"{output.name.removesuffix(own_suffix)}.{label}{suffix or own_suffix}")
