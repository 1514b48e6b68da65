"""Imports GX, and undoes its sending of every Python warning to a logger that prints nothing."""

import logging
import warnings
from importlib import import_module

_shown_by = warnings.showwarning
import_module("great_expectations")
if warnings.showwarning is not _shown_by:
    logging.captureWarnings(False)
