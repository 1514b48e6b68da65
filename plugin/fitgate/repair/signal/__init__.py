"""Measures what a repair costs a model, and finds the least that gives it back."""
