"""Judges the rows and ids that a reference has too."""

from fitgate_expectations.checks.base import Check, Limit

OVERLAP = Check(
    name="overlap", title="Overlap", judge=None, limit=Limit(0.01), severity="warning", unit="share"
)
