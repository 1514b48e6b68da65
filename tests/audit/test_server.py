"""How runs look in a real tracking server's pages, in a browser."""

import pytest

import fitgate
from tests.samples import independent

pytestmark = pytest.mark.xdist_group("server")


def test_the_run_list_tells_a_failure_from_a_pass(server, remote, page):
    sound = fitgate.check(independent(), experiment="nightly")
    failed = fitgate.check(independent().eval("total = a + b"), experiment="nightly")
    fitgate.fix(independent().eval("total = a + b"), experiment="nightly")
    experiment = remote.get_run(sound.run_id).info.experiment_id
    for search in ("metrics.passed = 0", "tags.fitgate.passed = 'false'"):
        assert [run.info.run_id for run in remote.search_runs([experiment], search)] == [
            failed.run_id
        ]

    page.set_viewport_size({"width": 2200, "height": 900})
    page.goto(f"{server[0]}/#/experiments/{experiment}/runs")
    page.get_by_role("button", name="Columns", exact=True).click()
    page.get_by_placeholder("Search columns").fill("vif")
    page.get_by_test_id("column-selector-list").get_by_text("Metrics").click()
    page.get_by_text("999999").first.wait_for()

    def cells(report):
        parts = page.locator(f"[role=row][row-id='{report.run_id}']").all_inner_texts()
        return "\n".join(parts).splitlines()

    assert "PASSED check table" in cells(sound) and "999999" not in cells(sound)
    assert {"FAILED check table", "999999", "3"} <= set(cells(failed))
    assert "1.797" not in page.locator("body").inner_text()

    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(failed.run_url)
    page.get_by_role("heading", name="FAILED check table").wait_for()
    assert page.get_by_text("Failed the gate").first.bounding_box()["y"] < 900


def test_the_run_and_its_report_open_in_the_ui(server, faulty, remote, page):
    result = fitgate.fix(faulty.rename(columns={"twin": "<b>twin</b>"}), "y", keep=["a"])
    run_page = result.run_url

    page.goto(server[0])
    page.get_by_text("fitgate", exact=True).first.click()
    page.get_by_text("Model training").first.click()
    page.get_by_text("fix table").first.wait_for()
    page.goto(run_page)
    page.get_by_text("Dropped '<b>twin</b>'").first.wait_for()
    page.goto(f"{run_page}/artifacts/report.html")
    report = page.frame_locator("iframe")
    report.get_by_role("heading", name="What was done").wait_for()
    assert "<b>twin</b>" in report.locator("body").inner_text()
    assert report.locator("svg").count() >= 2
