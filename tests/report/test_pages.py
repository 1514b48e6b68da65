"""The report and Data Docs, as a browser shows them."""

import html
from pathlib import Path

import great_expectations as gx
import numpy as np
import pytest

import fitgate.expectations as fxe
from benchmarks.tables import correlated_table
from tests.samples import check, fix, labelled, with_gaps

pytestmark = pytest.mark.xdist_group("server")

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def faulty():
    table = labelled(positive=0.1).assign(**{MARKUP: lambda t: np.exp(t["a"]), "x" * 300: 1})
    return with_gaps(table, 0.1, spare=["y"]).assign(who=[f"secret-{row}" for row in range(300)])


def test_a_report_holds_no_cell_and_a_notebook_gets_all_of_it(faulty):
    result = fix(faulty, "y")
    text = result.to_html("report.html")
    assert "secret-" not in text and Path("report.html").read_text("utf-8") == text
    assert text in html.unescape(result._repr_html_())


def test_a_repair_s_report_shows_every_part_offline_with_names_as_text(page, faulty):
    fix(faulty, "y", rebalance="weights").to_html("report.html")
    page.goto(Path("report.html").resolve().as_uri())
    parts = {
        "Correlation",
        "Variance inflation",
        "Class balance",
        "Missing values",
        "Attribute noise",
    }
    assert {*parts, "What was done"} <= set(page.locator("h2").all_inner_texts())
    assert MARKUP in page.inner_text("main") and "Passed" in page.inner_text("header")
    assert not page.locator("img[onerror], script").count() and not page.blocked


@pytest.mark.parametrize("columns", [5, 500])
@pytest.mark.parametrize("window", [600, 1280])
def test_the_report_stays_readable(page, columns, window):
    check(correlated_table(1500, columns)).to_html("report.html")
    page.set_viewport_size({"width": window, "height": 900})
    page.goto(Path("report.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= window
    assert page.evaluate("document.documentElement.scrollHeight") < 6000
    labels = page.locator("svg text").evaluate_all(
        "all => all.map(t => t.getBoundingClientRect().height)"
    )
    assert len(labels) >= 4 and min(labels) >= 8


def test_data_docs_show_every_expectation_and_its_findings(page, faulty, tmp_path):
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    asset = context.data_sources.add_pandas("frames").add_dataframe_asset("table")
    validation = gx.ValidationDefinition(
        name="gate",
        data=asset.add_batch_definition_whole_dataframe("all"),
        suite=context.suites.add(fxe.default_suite("y")),
    )
    context.validation_definitions.add(validation).run(batch_parameters={"dataframe": faulty})
    context.build_data_docs()
    (result,) = tmp_path.glob("gx/uncommitted/data_docs/*/validations/**/*.html")
    page.goto(result.as_uri())
    text = page.inner_text("body")
    assert f"'a' and '{MARKUP}' are correlated" in text and not page.locator("img[onerror]").count()
    assert text.count(" must ") == 13 and "expect_" not in text


def tile(page, title):
    return " ".join(page.locator(".tiles li", has_text=title).inner_text().split())


def test_a_repair_s_report_opens_with_what_was_done(page, faulty):
    fix(faulty.assign(minus=-faulty["b"]), "y").to_html("report.html")
    page.goto(Path("report.html").resolve().as_uri())
    assert page.locator("h2").first.inner_text() == "What was done"
    links = page.locator("nav a").evaluate_all("all => all.map(a => a.hash)")
    assert len(links) > 4 and all(page.locator(link).count() == 1 for link in links)
    text = page.locator("main").text_content()
    assert "Run fitgate.fix" not in text and "Spearman's rho -1" in text


def test_each_tile_s_figure_agrees_with_its_verdict(page):
    table = labelled(2001, positive=0.05)
    table.loc[:99, "b"] = np.nan
    check(table, "y").to_html("report.html")
    page.goto(Path("report.html").resolve().as_uri())
    assert tile(page, "Imbalance").endswith("critical · limit 10")
    assert tile(page, "Missingness") == "Missingness 4.998% passes · limit 5.0%"
    table.loc[:400, "b"] = np.nan
    fix(table, "y").to_html("report.html")
    page.reload()
    assert tile(page, "Missingness") == "Missingness 20.0% warning · limit 15.0%"


def test_long_names_are_told_apart_and_the_page_follows_a_dark_theme(page):
    names = [f"{'sensor ' * 9}{letter}{' reading' * 9}" for letter in "abcd"]
    check(with_gaps(labelled().drop(columns="y"), 0.3).set_axis(names, axis=1)).to_html("r.html")
    page.emulate_media(color_scheme="dark")
    page.goto(Path("r.html").resolve().as_uri())
    for chart in page.locator(".chart").all():
        labels = chart.locator(".bar > :first-child").all_text_contents()
        assert len(set(labels)) == len(labels)
    assert len(set(page.locator("#columns .names span").all_inner_texts())) == 4
    assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == (
        "rgb(20, 24, 29)"
    )
