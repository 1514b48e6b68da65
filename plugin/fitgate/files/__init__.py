"""Reads tables from files, and writes them back with untouched cells spelled as they came."""

from fitgate.files.atomic import atomic_file, atomic_path
from fitgate.files.locations import Url, locate
from fitgate.files.options import ReadOptions
from fitgate.files.paths import beside, require_writable
from fitgate.files.reading import read_source, read_table
from fitgate.files.source import Source
from fitgate.files.writing import write_table

__all__ = [
    "ReadOptions",
    "Source",
    "Url",
    "atomic_file",
    "atomic_path",
    "beside",
    "locate",
    "read_source",
    "read_table",
    "require_writable",
    "write_table",
]
