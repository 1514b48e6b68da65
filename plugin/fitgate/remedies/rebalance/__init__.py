"""Estimators and weights that even out classes."""
