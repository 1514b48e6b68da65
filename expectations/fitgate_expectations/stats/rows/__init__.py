"""Rows that are equal or near."""
