"""An opened table, and the role that the options give each of its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fitgate.core.settings import Settings
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.reference import Reference


@dataclass(frozen=True)
class Table:
    """A table that is ready to be judged.

    `given` is the data as it was passed or read, and `name` what a report calls it. A table from
    a file has its `path`, the `files.Source` that writes it back, and `notes` on how it was read.
    `tags` go on its run, and the gate compares it with any `reference`.
    """

    given: Any
    profile: Profile
    name: str = "table"
    path: str | None = None
    source: Any = None
    notes: tuple[str, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    reference: Reference | None = None


def feature_names(profile: Profile, settings: Settings) -> tuple[str, ...]:
    """Every column but the target, the ids and the ignored ones."""
    others = {settings.target, *settings.ids, *settings.ignore}
    return tuple(name for name in profile.names if name not in others)
