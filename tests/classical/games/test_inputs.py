"""Games from names, files and numbers."""

import numpy as np
import pytest

from classical.errors import InputError
from classical.games import (
    Game,
    as_game,
)


def test_every_form_of_a_table_gives_the_same_game(tmp_path):
    table = [[1, 2], [3, 4], [5, 6], [7, 8]]
    path = tmp_path / "mine.toml"
    path.write_bytes(
        b'\xef\xbb\xbf[payoffs]\r\ndd = [7, 8]\r\n"C,D" = [3, 4.0]\r\nDC = [5, 6]\r\nCC = [1, 2]\r\n'
    )
    for form in (
        table,
        np.reshape(table, (2, 2, 2)),
        path,
        Game.from_matrices([[1, 3], [5, 7]], [[2, 4], [6, 8]]),
    ):
        assert as_game(form).payoffs.tolist() == table


def test_built_in_games_grow_to_more_players():
    assert as_game("prisoners-dilemma", 3).payoffs[0b001].tolist() == [3, 3, 10]
    assert as_game("minority", 5).payoffs[0b00011].tolist() == [0, 0, 0, 1, 1]
    assert not as_game("minority").payoffs[0b0011].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[payoffs]\nCC=[1,1]\nCD=[1,1]\nDD=[1,1]", "missing the outcome DC"),
        ("[payoffs]\nCC=[1,1,1]", "needs 2 payoffs"),
        ("[payoffs]\nCC=[1,1]\nCCD=[1,1,1]", "CCD has 3 players"),
        ("[payoffs]\nCC=[1,1]\ncc=[1,1]", "twice"),
        ("[payoffs]\nCQC=[1,1,1]", "'CQC'"),
        ("[payoffs]\nCC=[1,true]", r"payoffs.CC\[1\] = True"),
        ("[payoffs]\nCC=[1,nan]", r"payoffs.CC\[1\] = nan"),
        ("[payoffs]", "empty"),
        ("[payofs]", "Did you mean payoffs"),
        ("players=3\n[payoffs]\nCC=[1,1]\nCD=[1,1]\nDC=[1,1]\nDD=[1,1]", "says players = 3"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml.*{message}"):
        as_game(tmp_path / "mine.toml")


@pytest.mark.parametrize("table", [np.ones((2, 2)), np.ones((2, 2, 3)), np.ones((3, 2)), [5]])
def test_bad_arrays_are_refused(table):
    with pytest.raises(InputError, match="shape"):
        as_game(table)


def test_the_prisoners_dilemma_is_table_4_1():
    assert as_game("prisoners-dilemma").payoffs.tolist() == [[3, 3], [0, 5], [5, 0], [1, 1]]
