import pytest

from fitgate import FitgateError
from tests.samples import check, fix, independent, labelled


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"impute": "bayes"}, "Did you mean 'bayesian'"),
        ({"correlation_threshold": 70}, "above 0 and at most 1, not 70"),
        ({"vif_threshold": float("nan")}, "must be a number"),
        ({"seed": 1.5}, "must be a whole number"),
        ({"select": "no"}, "must be true or false"),
        ({"rebalance": "smote"}, "needs a target"),
        ({"ignor": ["a"]}, "Did you mean 'ignore'"),
        ({"ignore": ["a"], "keep": ["a"]}, "both ignored and kept"),
        ({"kinds": {"a": "categorical"}}, "Did you mean 'category'"),
        ({"ignore": list("abcd")}, "no column besides the target"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(FitgateError, match=message):
        fix(independent(), **options)


def test_options_override_a_config_file(tmp_path):
    config = tmp_path / "fitgate.toml"
    config.write_text('target = "a"\nignore = ["b"]\nfail_on = "warning"\n')
    report = check(independent(), config=config, ignore=["c"])
    assert report.fail_on == "warning"
    assert report.kinds == {"a": "target", "b": "number", "c": "ignored", "d": "number"}


@pytest.mark.parametrize(
    ("text", "message"), [("vif_treshold = 3", "Did you mean 'vif_threshold'"), ("a b", "line 1")]
)
def test_a_bad_config_file_is_refused(tmp_path, text, message):
    (tmp_path / "fitgate.toml").write_text(text)
    with pytest.raises(FitgateError, match=message):
        check(independent(), config="fitgate.toml")


def test_labels_in_place_of_the_target_s_name_are_refused():
    table = labelled()
    with pytest.raises(FitgateError, match="target must be a column's name, not a Series"):
        check(table, table["y"])


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (check, {"impute": "knn"}, "impute does nothing for `check`"),
        (check, {"sheet": "Data"}, "applies to a file"),
        (fix, {"ratio": 0.5}, "`ratio=` does nothing without"),
        (fix, {"impute": "mean", "neighbors": 3}, "`neighbors=` does nothing without"),
    ],
)
def test_an_option_that_does_nothing_is_refused_unless_a_config_file_holds_it(
    tmp_path, call, options, message
):
    with pytest.raises(FitgateError, match=message):
        call(independent(), **options)
    config = tmp_path / "fitgate.toml"
    config.write_text("\n".join(f"{name} = {value!r}" for name, value in options.items()))
    assert call(independent(), config=config).passed


def test_a_default_that_is_passed_overrules_a_config_file(tmp_path):
    (config := tmp_path / "fitgate.toml").write_text("vif_threshold = 10")
    for options, limit in (({}, 10), ({"vif_threshold": 5.0}, 5)):
        report = check(independent(), config=config, **options)
        assert [m.threshold for m in report.measurements if m.check == "vif"] == [limit]
