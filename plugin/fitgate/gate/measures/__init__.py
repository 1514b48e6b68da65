"""The statistics as plain functions of a table."""
