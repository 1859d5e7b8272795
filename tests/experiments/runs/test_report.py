"""A result as a page and as the output of a notebook's cell."""

import html
import re
from pathlib import Path

from matplotlib import pyplot

import qagents


def test_a_page_has_the_finding_the_terms_a_layout_for_phones_and_the_repeat(cli):
    Path("<b>.csv").write_text("0,1\n1,0\n")
    page = qagents.choose("<b>.csv", shots=100, backend="exact", seed=4).report()
    order = ["100 of 100 shots gave", "<table", "<dt>Targets", "<source media", "<figcaption", "--seed"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert page.startswith("<!doctype html>")
    assert "<b>" not in page


def test_an_animation_plays_in_a_cell():
    animation = qagents.assign(case="I", method="hungarian", runs=1, dt=1, seed=0).animate()
    assert "data:image/png" in animation._repr_html_()


def test_a_cell_shows_tables_and_one_figure_and_styles_nothing_else():
    cell = qagents.game("rendezvous", backend="exact", seed=0)._repr_html_()
    assert (cell.count("<table"), cell.count("data:image")) == (1, 1)
    assert not pyplot.get_fignums()
    [style] = re.findall(r"<style>(.*)</style>", cell, re.DOTALL)
    selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", style) for each in rule.split(",")]
    assert "text-align: left !important" in style
    assert selectors
    assert all(selector.startswith(".qagents ") for selector in selectors)


def test_a_command_wraps_and_still_copies_as_it_is(cli):
    Path("-a  <i>.csv").write_text("0,1\n1,0\n")
    result = qagents.choose("./-a  <i>.csv", shots=100, backend="exact", seed=4)
    page = result.report()
    command, python = (
        html.unescape(re.sub("<.*?>", "", block)) for block in re.findall("<pre>(.*?)</pre>", page, re.DOTALL)
    )
    assert command == result.repeat().command
    assert python.endswith(result.repeat().python)
    assert "<span>--seed</span> 4" in page
    assert re.search(r"pre \{[^}]*white-space: pre-wrap", page)


def test_only_a_table_too_wide_for_a_phone_is_stacked_with_its_headings():
    result = qagents.game("prisoners-dilemma", gamma=1, play=["Q", "0.9,0.4"], backend="exact", seed=0)
    page = result.report()
    [stacked] = re.findall('<table class="stacked">(.*?)</table>', page, re.DOTALL)
    [players] = (table for table in result.tables() if "Player" in table.header)
    cells = [pair for row in players.text_rows() for pair in zip(players.header, row, strict=True)]
    assert re.findall('data-heading="(.*?)">(.*?)</td>', stacked) == cells
    assert '<table class="columns">' in page.split("Payoff table")[1]


def test_a_cell_holds_the_finding_and_the_terms_behind_a_click():
    result = qagents.amplify(4, [1], probability=0.9, shots=50, noise_model={"readout": 0.1}, seed=0)
    [folded] = re.findall("<details>(.*)</details>", html.unescape(result._repr_html_()), re.DOTALL)
    assert all(text in folded for text in [*result.introduction(), *result.terms().values(), "<dt>readout"])
