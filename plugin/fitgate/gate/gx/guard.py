"""Keeps a stored suite from losing fitgate's Expectations.

GX drops an Expectation whose plugin has not been imported, and the suite then passes. But GX does
import the module that a context names for its suite store, so `protect` names ours.
"""

from typing import Any, TypeVar

from great_expectations.data_context.data_context.abstract_data_context import AbstractDataContext
from great_expectations.data_context.store.expectations_store import ExpectationsStore

__all__ = ["ExpectationsStore", "protect"]

Context = TypeVar("Context", bound=AbstractDataContext)


def protect(context: Context) -> Context:
    """Make a GX project load fitgate whenever it opens, and fail where fitgate is not installed.

    Call it once on a file context that stores fitgate's Expectations. It changes one line of
    `great_expectations.yml`, and returns the context.
    """
    name = context.expectations_store_name
    assert name is not None
    store: Any = context.config.stores[name]
    if store.get("module_name") != "fitgate.expectations":
        context.add_store(name, store | {"module_name": "fitgate.expectations"})
    return context
