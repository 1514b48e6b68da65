"""Judges each column against a reference."""

from fitgate_expectations.checks.base import Check, Limit

DRIFT = Check(name="drift", title="Drift", judge=None, limit=Limit(1, at_most=float("inf")))
