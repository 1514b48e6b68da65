"""Repairs a table step by step, and replays those steps on new data."""
