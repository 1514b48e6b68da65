"""Estimators that fill gaps."""
