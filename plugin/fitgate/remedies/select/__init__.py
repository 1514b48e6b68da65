"""Estimators that drop collinear columns."""
