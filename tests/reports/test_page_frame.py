from labdep_fast import _version
from labdep_fast.reports.page import render_page

pytest_plugins = ["browser"]


def test_the_frame_is_styled_and_loads_nothing(open_page, tmp_path):
    path = tmp_path / "frame.html"
    path.write_text(render_page("base.html"), encoding="utf-8")
    page = open_page(path)
    assert _version.__version__ in page.inner_text("footer")
    assert page.evaluate("getComputedStyle(document.querySelector('main')).maxWidth") == "1200px"
