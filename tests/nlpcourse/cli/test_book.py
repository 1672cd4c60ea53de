"""`nlpcourse book`, on the first chapter."""

import re

import pytest
from helpers import cli

from autograder.errors import InputError


def everything_in(site):
    return "".join(p.read_text("utf-8", "replace") for p in site.rglob("*") if p.is_file())


def test_a_book_with_answers_is_replaced_by_one_without(tmp_path):
    pytest.importorskip("myst_nb", reason="The `book` extra is not installed")
    site, options = tmp_path / "우리 책", ["--chapter", "00_start", "--executed", tmp_path / "run"]
    cli("book", site, *options)
    page = (site / "00_start/start.html").read_text(encoding="utf-8")
    assert "<math" in page and 'class="still"' in page and "load_checks" not in page
    assert not re.search(r'<(script|link)[^>]+="(https?:)?//', page), "it must work offline"
    assert "softmax" in (site / "searchindex.js").read_text(encoding="utf-8")
    assert "Marking guide" in page and "hidden=True" not in everything_in(site)
    assert "YOUR CODE HERE" not in "".join(re.findall(r'<span class="c1">.*', page))
    (site / "CNAME").write_text("mine")
    cli("book", site, "--no-answers", *options)
    assert not re.search("Marking guide|no exponent is above", everything_in(site))
    stubs = (site / "00_start/start.html").read_text(encoding="utf-8")
    assert stubs.count('<span class="c1"># YOUR CODE HERE') == 4 and (site / "CNAME").exists()


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        cli("book", tmp_path)
    with pytest.raises(InputError, match="no chapter 'parsing'"):
        cli("book", tmp_path / "new", "--chapter", "parsing")
