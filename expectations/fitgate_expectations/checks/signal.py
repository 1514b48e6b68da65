"""Judges the held-out score that a repair lost."""

from fitgate_expectations.checks.base import Check, Limit

SIGNAL = Check(name="signal", title="Signal", judge=None, limit=Limit(0.02), severity="warning")
