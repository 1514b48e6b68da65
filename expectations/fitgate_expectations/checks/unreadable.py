"""Judges the cells that are not what their column holds."""

from fitgate_expectations.checks.base import Check, Limit

UNREADABLE = Check(
    name="unreadable", title="Unreadable", judge=None, limit=Limit(1, at_most=float("inf"))
)
