import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import peakmix as pm
from tests.tables import DEATHS, FEVER, WORKED

LABEL = "<script>document.title='ran'</script><img src=x>"
RESULTS = {
    "fit": lambda: pm.fit(FEVER, "vonmises + uniform"),
    "comparison": lambda: pm.compare(WORKED),
    "groups": lambda: pm.fit_each({LABEL: DEATHS, "b": WORKED}, "2*poisson"),
    "contrast": lambda: pm.contrast(DEATHS, WORKED, "poisson", names=(LABEL, "b")),
}
# The report runs no script of its own, so a page beside it does the measuring.
PROBE = """<body><script>
const found = {};
for (const width of [375, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), {src: "report.html", width});
  frame.onload = () => {
    const page = frame.contentDocument, root = page.documentElement;
    found[width] = {overflow: root.scrollWidth - root.clientWidth, title: page.title,
      images: [...page.images].map(image => image.naturalWidth), text: page.body.innerText};
    document.querySelector("pre").textContent = JSON.stringify(found);
  };
  document.body.append(frame);
}
</script><pre></pre>"""


def chromium(*arguments):
    program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync allow-file-access-from-files"
    )
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        program,
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={Path('profile').resolve()}",
    ]
    return subprocess.run(
        [*command, *arguments], capture_output=True, text=True, timeout=120, check=True
    ).stdout


@pytest.mark.parametrize("name", RESULTS)
def test_a_report_fits_a_phone_and_a_desktop_and_keeps_labels_as_text(name):
    RESULTS[name]().report("report.html")
    Path("probe.html").write_text(PROBE)
    page = chromium("--dump-dom", Path("probe.html").resolve().as_uri())
    found = json.loads(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert list(found) == ["375", "1280"]
    for seen in found.values():
        assert (seen["overflow"], seen["title"]) == (0, "peakmix report")
        assert min(seen["images"]) > 0
        assert (LABEL in seen["text"]) == (name in ("groups", "contrast"))


def test_a_report_prints():
    RESULTS["fit"]().report("report.html")
    chromium(
        f"--print-to-pdf={Path('report.pdf').resolve()}", Path("report.html").resolve().as_uri()
    )
    assert 2 <= len(re.findall(rb"/Type /Page\b", Path("report.pdf").read_bytes())) <= 4


def test_a_report_is_whole_and_needs_nothing_else():
    RESULTS["fit"]().report("report.html", command="peakmix fit fever.csv")
    page = Path("report.html").read_text()
    for part in (
        "Peak 14 Nov",
        "Estimates",
        "Chi-squared 11.66",
        "stands for its month",
        "peakmix fit fever.csv",
    ):
        assert part in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_a_notebook_shows_the_answer_and_a_figure():
    page = RESULTS["fit"]()._repr_html_()
    assert "Peak 14 Nov" in page
    assert page.count("<img") == 1


def test_a_failed_write_leaves_the_file_whole(monkeypatch):
    def fail(figure, stream, **options):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    Path("plot.png").write_text("earlier")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    with pytest.raises(pm.InputError, match="No space left"):
        RESULTS["fit"]().plot(path="plot.png")
    assert [(each.name, each.read_text()) for each in Path().iterdir()] == [("plot.png", "earlier")]
