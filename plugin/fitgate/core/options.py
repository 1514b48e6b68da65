"""Declares an option once, for Python, the command line and `fitgate.toml`, and checks it."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

from fitgate_expectations.errors import FitgateError, require_choice, suggestion

Group = Literal["Columns", "Limits", "Repair", "Reading", "Record", "Output", "Study"]
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option:
    """An option's default, how it is shown, and which values it takes.

    `holds` is bool, int, float or str; list for names; or dict for names mapped to a choice. A
    bool takes its `choices` as well. `bounds` excludes its lower end and includes its upper end.
    `parse` stands in for all these rules.
    """

    default: Any
    group: Group
    holds: type
    help: str
    short_flag: str | None = None
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    parse: Callable[[Any], Any] | None = None

    def validated(self, name: str, value: Any) -> Any:
        """The value in its usual form, or an error that names the option and the rule."""
        if value is None and self.holds in (list, dict):
            value = self.holds()
        if self.parse:
            return self.parse(value)
        if "none" in self.choices and value in (None, "none"):
            return None
        if value is None and self.default is None:
            return None
        if self.holds is list:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            return tuple(dict.fromkeys(map(str, value if several else [value])))
        if self.holds is dict:
            if not isinstance(value, Mapping):
                raise FitgateError(f"{name} must map column names to kinds, not be {value!r}.")
            for column, choice in value.items():
                require_choice(f"The kind of {str(column)!r}", choice, self.choices)
            return {str(column): str(choice) for column, choice in value.items()}
        if self.holds is bool and value in self.choices:
            return value
        if self.choices and self.holds is not bool:
            require_choice(name, value, self.choices)
        return self._scalar(name, value)

    def _scalar(self, name: str, value: Any) -> Any:
        accepted: Any = {int: Integral, float: Real, str: str | Integral}.get(self.holds, bool)
        wanted = " or ".join([_EXPECTED[self.holds], *map(repr, self.choices)])
        if isinstance(value, Sized) and not isinstance(value, str):
            wanted = "a column's name" if name == "target" else wanted
            raise FitgateError(f"{name} must be {wanted}, not a {type(value).__name__}.")
        mistaken = isinstance(value, bool) != (self.holds is bool) or value != value
        if mistaken or not isinstance(value, accepted):
            raise FitgateError(f"{name} must be {wanted}, not {value!r}.")
        if self.bounds and not self.bounds[0] < value <= self.bounds[1]:
            low, high = self.bounds
            upper = f" and at most {high:,}" if high < float("inf") else ""
            raise FitgateError(f"{name} must be above {low:g}{upper}, not {value!r}.")
        return self.holds(value)


def declare(default: Any, group: Group, holds: type, help: str, **rules: Any) -> Any:
    """An option in the body of an `Options` class, whose attribute then holds the default."""
    return Option(default, group, holds, help, **rules)


class Options:
    """A set of options, each checked on construction. `vars` gives their values."""

    declared: ClassVar[dict[str, Option]]

    def __init_subclass__(cls) -> None:
        cls.declared = {name: rule for name, rule in vars(cls).items() if isinstance(rule, Option)}
        for name, rule in cls.declared.items():
            setattr(cls, name, rule.default)

    def __init__(self, **values: Any) -> None:
        rules = self.rules()
        refuse_unknown(values, list(rules))
        for name, rule in rules.items():
            setattr(self, name, rule.validated(name, values.get(name, rule.default)))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{n}={v!r}' for n, v in vars(self).items())})"

    @classmethod
    def rules(cls) -> dict[str, Option]:
        """Each option's declaration, by name."""
        return cls.declared

    @classmethod
    def names(cls, *chosen: str) -> list[str]:
        """The names of some options, chosen by name or by group."""
        return [name for name, rule in cls.rules().items() if {name, rule.group} & set(chosen)]

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """This set's options, picked from values that may hold others too."""
        return cls(**{name: values[name] for name in cls.rules() if name in values})

    def pick(self, *chosen: str) -> dict[str, Any]:
        """The values of some options, chosen by name or by group."""
        return {name: getattr(self, name) for name in self.names(*chosen)}

    def replace(self, **changes: Any) -> Self:
        """A copy with other values."""
        return type(self)(**vars(self) | changes)


def refuse_unknown(given: Iterable[str], known: Sequence[str], where: str = "") -> None:
    """Refuse an option that does not exist, and suggest the nearest."""
    for name in given:
        if name not in known:
            raise FitgateError(f"There is no option {name!r}{where}. {suggestion(name, known)}")
