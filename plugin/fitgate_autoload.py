"""Has GX import fitgate when it meets an Expectation that it does not know.

GX drops such an Expectation from a stored suite, which then passes, and it has no entry points. So
Python loads this module as it starts, through a `.pth` file. It waits for GX's registry to be
imported, and does nothing in a process that never imports GX.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow the start of every process
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_REGISTRY = "great_expectations.expectations.registry"


class _RegistryWatcher:
    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != _REGISTRY:
            return None
        from importlib.util import find_spec

        sys.meta_path.remove(cls)
        spec: Any = find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_extend(registry: Any) -> None:
            execute(registry)
            _fall_back_on_fitgate(registry)

        spec.loader.exec_module = execute_and_extend
        return spec  # type: ignore[no-any-return]


def _fall_back_on_fitgate(registry: Any) -> None:
    look_up = registry.get_expectation_impl

    def get_expectation_impl(expectation_name: str) -> Any:
        if expectation_name not in registry.list_registered_expectation_implementations():
            __import__("fitgate.expectations")
        return look_up(expectation_name)

    registry.get_expectation_impl = get_expectation_impl


sys.meta_path.insert(0, _RegistryWatcher)
