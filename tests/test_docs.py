"""The manual names every option, and its links lead somewhere."""

import re
from pathlib import Path

from fitgate.core.settings import CommandSettings, Settings
from fitgate.core.study_options import StudyOptions

ROOT = Path(__file__).parents[1]


def test_every_option_is_documented():
    page = (ROOT / "docs" / "options.md").read_text("utf-8")
    names = [*Settings.rules(), *CommandSettings.rules(), *StudyOptions.rules()]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_every_link_has_its_file_and_its_heading():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                assert anchor in [h.replace(" ", "-") for h in headings], (page.name, anchor)
