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
