import pytest

from labdep_fast import Metric, read_segments
from labdep_fast.comparing import SacreMetric, compare
from labdep_fast.reports.comparison_page import comparison_page

pytest_plugins = ["browser"]

MARKUP = "</title><img src=x onerror=alert(1)>&lt;{{7*7}}\"'"


@pytest.fixture
def shown(open_page, tmp_path):
    def show(comparison):
        (tmp_path / "page.html").write_text(comparison_page(comparison), "utf-8")
        return open_page(tmp_path / "page.html")

    return show


def test_the_page_ranks_plots_and_links_to_each_system(shown, examples):
    a, b, reference = (read_segments(examples / f"{name}.txt") for name in ("system-a", "system-b", "reference"))
    labels = {"domain": read_segments(examples / "domains.txt"), "document": range(12)}
    result = compare(Metric("lfg-f"), {"b": b, "a": a, "copy": a}, [reference], labels=labels, baseline="a")
    page = shown(result)
    assert page.locator("td.score").all_inner_texts() == [f"{each.score:.2f}" for each in result.systems]
    clusters = page.locator(".ranking:not(.panels) tbody").all()
    assert [cluster.locator("a").all_inner_texts() for cluster in clusters] == [["a", "copy"], ["b"]]
    first, second, third = (dot.bounding_box()["x"] for dot in page.locator(".ranking:not(.panels) circle").all())
    assert third < first == second
    assert [page.locator(f".pairs .{kind}").count() for kind in ("wins", "loses", "level")] == [2, 2, 2]
    assert page.locator(".breakdown").first.locator("circle").count() == 6
    assert page.locator(".breakdown .grid tbody tr").count() == 12
    assert "b: significantly worse than a" in page.inner_text(".gate")

    page.get_by_role("link", name="b", exact=True).click()
    worst = ((100 - result.systems[2].results[0].segment_scores) * [min(len(line), 40) for line in reference]).argmax()
    assert page.locator(":target .example").first.locator("dd").all_inner_texts() == [reference[worst], b[worst]]
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_sentences_come_before_single_words(shown):
    reference = ["Yay", "The night train to Vienna leaves from platform nine."]
    systems = {"good": reference, "poor": ["Hooray", "The night bus for Venice arrives at platform five."]}
    page = shown(compare(SacreMetric("chrf"), systems, [reference]))
    assert [text for text in page.locator(".separating dd").all_inner_texts() if text in systems["poor"]] == systems[
        "poor"
    ][::-1]


def test_markup_in_names_labels_and_sentences_stays_text(shown):
    systems = {MARKUP: ["a cat", MARKUP], "other": ["a dog", "the end"]}
    options = {"labels": {MARKUP: [MARKUP, "b"]}, "source": [MARKUP, MARKUP], "baseline": MARKUP, "fail_under": 99}
    page = shown(compare(SacreMetric("chrf"), systems, [["a cat", "the end."]], **options))
    assert page.locator("img, script").count() == 0
    assert page.inner_text(".breakdown h2") == f"By {MARKUP}"
    assert MARKUP in page.locator(".ranking a").all_inner_texts()
    assert page.locator(".separating dd").all_inner_texts().count(MARKUP) == 3


@pytest.mark.parametrize("metric", ["chrf", "ter"])
def test_one_perfect_system_on_one_segment(shown, metric):
    page = shown(compare(SacreMetric(metric), {"only": ["a cat"]}, [["a cat"]]))
    assert page.inner_text("h1") == "1 system on 1 segment"
    assert page.locator(".example").count() == 0


def test_a_link_leads_to_a_systems_marked_errors(shown):
    reference = ["Click <b>Save</b> to keep the file.", MARKUP, "The train left."]
    systems = {"whole": reference, "lossy": ["Click Save to keep the file.", "", reference[2]]}
    result = compare(Metric(), systems, [reference], errors=True)
    page = shown(result)
    assert {"markup", "omission"} <= set(page.locator(".errors thead th").all_inner_texts())
    page.get_by_role("link", name=str(result.systems[1].errors.major.total()), exact=True).click()
    blank, tagless = page.locator(":target .example").all()
    assert blank.locator("mark.major").inner_text() == MARKUP
    assert tagless.locator(".sentence").all_inner_texts() == [reference[0], systems["lossy"][0]]
    assert "<b>" in tagless.locator("mark[title^=markup]").first.inner_text()
