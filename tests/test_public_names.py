"""Every public name is typed, documented with an example that runs, and true to its options."""

import ast
import dataclasses
import doctest
import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import fitgate
import fitgate.expectations as fxe
from fitgate.core.settings import CHECK_OPTIONS, FILE_LAYOUT, FIX_OPTIONS, Settings
from fitgate.core.study_options import StudyOptions, offered_names

PUBLIC = {name: getattr(home, name) for home in (fitgate, fxe) for name in home.__all__}
del PUBLIC["ExpectationsStore"]  # GX's own, which protected projects import from us
NO_OPTIONS = {"table", "config", "suite", "against", "name", "output", "random_state"}


def parameters(thing):
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return []
    if hasattr(thing, "__fields__"):  # of an Expectation or an action, those that GX lacks
        theirs = next(base for base in thing.__mro__ if base.__module__.startswith("great_exp"))
        shared = {
            "type",
            "kinds",
            "gaps",
            "decimal",
            "date_format",
            "columns",
            "exclude",
            "row_condition",
            "condition_parser",
        }
        return list(thing.__fields__.keys() - theirs.__fields__.keys() - shared)
    return list(inspect.signature(thing).parameters)


def documented(thing):
    sections = re.findall(
        r"(?ms)^(?:Parameters|Attributes)\n-+\n(.*?)(?:\n\n\w+\n-|\Z)", doc(thing)
    )
    entries = re.findall(r"(?m)^\S[^:\n]*", "\n".join(sections))
    return set(re.findall(r"\w+", " ".join(entries)))


def doc(thing):
    return inspect.cleandoc(thing.__doc__)


@pytest.mark.parametrize("name", PUBLIC)
def test_its_docstring_names_each_parameter_and_its_example_runs(name):
    assert isinstance(PUBLIC[name], type) or "**" not in str(inspect.signature(PUBLIC[name]))
    assert set(parameters(PUBLIC[name])) - documented(PUBLIC[name]) == set()
    example = doctest.DocTestParser().get_doctest(doc(PUBLIC[name]), {}, name, None, 0)
    runner, printed = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE), []
    failed, attempted = runner.run(example, out=printed.append)
    assert attempted and not failed, "".join(printed)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("check", Settings.names(*CHECK_OPTIONS)),
        ("fix", Settings.names(*FIX_OPTIONS)),
        *((f"compare_{s}", offered_names(s)) for s in ("imputers", "selectors", "rebalancers")),
    ],
)
def test_a_function_has_the_options_of_its_command(name, expected):
    assert set(parameters(PUBLIC[name])) - NO_OPTIONS == set(expected)


def test_repair_has_every_option_of_fix_that_shapes_a_repair():
    limits = {"method", "correlation_threshold", "vif_threshold", "leakage_threshold"}
    shaping = {*Settings.names("Columns", "Repair", "Reading"), *limits}
    lacking = shaping - set(parameters(fitgate.Repair))
    assert lacking == {"target", "seed", *FILE_LAYOUT}


@pytest.mark.parametrize("name", ["check", "fix", "default_suite", "Repair", "compare_selectors"])
def test_signatures_and_docstrings_give_the_declared_defaults(name):
    rules = Settings.rules() | StudyOptions.rules()
    for one in inspect.signature(PUBLIC[name]).parameters.values():
        if one.name in rules:
            assert one.default == rules[one.name].default, one.name
    for option, default in re.findall(r"(?m)^(\w+) : .*default=(.*)", doc(PUBLIC[name])):
        if option in rules:
            assert ast.literal_eval(default) == rules[option].default, option


def test_every_type_of_ours_that_a_function_returns_is_exported():
    returned = set()
    for thing in filter(inspect.isfunction, PUBLIC.values()):
        returned |= set(re.findall(r"\w+", str(inspect.signature(thing).return_annotation)))
    for thing in (fitgate.Report, fitgate.FixResult, fitgate.Comparison):
        returned |= {w for f in dataclasses.fields(thing) for w in re.findall(r"\w+", str(f.type))}
    ours = {
        name
        for module in list(sys.modules.values())
        if module.__name__.startswith("fitgate")
        for name, value in vars(module).items()
        if isinstance(value, type) and not typing.get_origin(value)
        if value.__module__ == module.__name__
    }
    assert "Report" in returned & ours and returned & ours <= set(PUBLIC)


def test_a_type_checker_sees_the_names_that_load_at_run_time():
    source = ast.parse(Path(fitgate.__file__).read_text())
    imports = [node for node in ast.walk(source) if isinstance(node, ast.ImportFrom)]
    seen = {(node.module, name.asname) for node in imports for name in node.names if name.asname}
    assert seen == {(module, name) for name, module in fitgate._HOMES.items()}


def test_mypy_knows_the_types_in_a_user_s_script_and_rejects_a_misspelling():
    Path("script.py").write_text(
        "import fitgate\n"
        "reveal_type(fitgate.check('train.csv').passed)\n"
        "reveal_type(fitgate.Repair())\n"
        "fitgate.chekc('train.csv')\n"
        "fitgate.check('train.csv', impute='knn')\n"
    )
    # Other libraries' types would take a minute to read, and decide nothing here.
    Path("mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = True\n"
        "[mypy-fitgate.*,fitgate_expectations.*]\nfollow_imports = silent\n"
    )
    said = subprocess.run([sys.executable, "-m", "mypy", "script.py"], capture_output=True).stdout
    for line in (
        r'2: note: Revealed type is "(builtins\.)?bool"',
        r'3: note: Revealed type is "fitgate\.repair\.estimator\.Repair"',
        r'4: error: Module has no attribute "chekc"',
        r'5: error: Unexpected keyword argument "impute"',
    ):
        assert re.search(line, said.decode()), said.decode()
