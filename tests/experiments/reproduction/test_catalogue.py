"""The list of tables and figures, and how users name them."""

import pytest

from qagents.reproduction.catalogue import ENTRIES, select


def test_every_table_and_result_figure_is_listed():
    figures = (
        [f"2.{n}" for n in range(1, 14)] + [f"3.{n}" for n in range(1, 9)] + [f"4.{n}" for n in range(2, 8)]
    )
    tables = ["2.1", "4.2", "4.4", "4.5", "4.6", "4.7", "4.8"]
    assert set(ENTRIES) == {
        "game-4.1",
        *(f"figure-{n}" for n in [*figures, 1, 2, 3]),
        *(f"table-{n}" for n in tables),
    }
    assert select([]) == select(["all"]) == list(ENTRIES.values())


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ("Figure 2.10", ["figure-2.10"]),
        ("table4.4,fig.2.1 fig_2.1", ["figure-2.1", "table-4.4"]),
        ("2.1", ["figure-2.1", "table-2.1"]),
        ("§4.1 table-4.1 games", ["game-4.1"]),
        ("sync", ["figure-1", "figure-2", "figure-3"]),
        ("fig2", ["figure-2"]),
    ],
)
def test_ids_are_read_as_people_type_them(words, ids):
    assert [entry.id for entry in select(words.split())] == ids


@pytest.mark.parametrize("word", ["figure-2.14", "table-3.1", "2", "lerning"])
def test_an_unknown_id_is_refused_with_the_list(cli, word):
    finished = cli("reproduce figure-2.1", word)
    assert finished.status == 2
    assert word in finished.err
    assert "table-4.8" in finished.err
