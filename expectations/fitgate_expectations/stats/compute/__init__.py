"""Compiled kernels, and what they need of the machine."""
