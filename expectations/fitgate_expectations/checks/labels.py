"""Judges the estimated share of wrong labels."""

from fitgate_expectations.checks.base import Check, Limit

LABELS = Check(
    name="labels", title="Labels", judge=None, limit=Limit(0.03), severity="warning", unit="share"
)
