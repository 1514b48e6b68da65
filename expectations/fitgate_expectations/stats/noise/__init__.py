"""Cells that are likely wrong."""
