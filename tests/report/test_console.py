"""What a terminal shows."""

import re

from tests.samples import check, dropped, fix, independent, labelled


def test_a_repair_gives_one_verdict_and_names_each_dropped_column():
    table = independent(names="abcdef")
    text = repr(result := fix(table.join(table.add_prefix("copy_of_"))))
    assert "FAILED" not in text and text.count("PASSED") == 1
    assert all(repr(name) in text[text.index("Dropped 6 columns") :] for name in dropped(result))


def test_a_full_stop_in_a_name_cuts_no_sentence():
    table = independent(6).assign(**{"Avg. Income": 1})
    assert "'Avg. Income' is constant." in repr(fix(table))


def test_advice_names_a_keyword_in_python_and_a_flag_on_the_command_line(run):
    table = independent().assign(y=lambda t: t["a"] > 0)
    table.to_csv("table.csv", index=False)
    assert "`allow_leak=`" in repr(check(table, "y"))
    assert "`--allow-leak`" in run("check", "table.csv", "--target", "y", "--no-track").out


def test_the_strongest_predictors_are_shown_although_nothing_leaks():
    report = check(labelled(2000), "y")
    assert report.passed and re.search(r"predicts best +'a' 0\.\d\d", repr(report))
