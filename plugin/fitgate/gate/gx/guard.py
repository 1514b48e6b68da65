"""Keeps a stored suite from losing fitgate's Expectations where fitgate is not installed.

GX drops an Expectation whose plugin is absent, and the suite then passes. But GX does import the
module that a project names for its suite store, so a project that stores ours comes to name ours.
"""

import logging
from functools import wraps
from typing import Any, TypeVar

from great_expectations.data_context.data_context.abstract_data_context import AbstractDataContext
from great_expectations.data_context.data_context.file_data_context import FileDataContext
from great_expectations.data_context.store.expectations_store import ExpectationsStore

from fitgate_expectations.gx.base import FitgateExpectation

__all__ = ["ExpectationsStore", "protect", "protect_on_save"]

Context = TypeVar("Context", bound=AbstractDataContext)
_MODULE = "fitgate.expectations"


def protect(context: Context) -> Context:
    """Make a GX project load fitgate whenever it opens, and fail where fitgate is not installed.

    Saving one of fitgate's Expectations in a project does this. It changes one line of
    `great_expectations.yml`.

    Parameters
    ----------
    context : FileDataContext
        The project.

    Returns
    -------
    FileDataContext
        The same context.

    Examples
    --------
    >>> import fitgate.expectations as fxe, great_expectations as gx
    >>> context = fxe.protect(gx.get_context(mode="file"))
    >>> context.config.stores["expectations_store"]["module_name"]
    'fitgate.expectations'
    """
    if not _is_protected(context):
        name: Any = context.expectations_store_name
        store: Any = context.config.stores[name]
        context.add_store(name, store | {"module_name": _MODULE})
    return context


def protect_on_save() -> None:
    """Protect each project in which one of our Expectations is saved. GX has no hook for that."""
    serialize: Any = ExpectationsStore.serialize

    @wraps(serialize)
    def protect_and_serialize(store: ExpectationsStore, value: Any) -> Any:
        context, held = store.data_context, getattr(value, "expectations", ())
        has_ours = any(isinstance(one, FitgateExpectation) for one in held)
        if has_ours and isinstance(context, FileDataContext) and not _is_protected(context):
            protect(context)
            logging.getLogger("fitgate").warning(
                "The GX project in %s now loads fitgate whenever it opens, since GX would "
                "otherwise drop fitgate's Expectations and pass.",
                context.root_directory,
            )
        return serialize(store, value)

    ExpectationsStore.serialize = protect_and_serialize  # type: ignore[method-assign]


def _is_protected(context: Any) -> bool:
    store = context.config.stores[context.expectations_store_name]
    return bool(store.get("module_name") == _MODULE)
