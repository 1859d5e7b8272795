"""A matrix loses its labels and nothing else."""

import pytest

from classical.errors import InputError
from classical.files import read_matrix


@pytest.mark.parametrize(
    "text",
    [
        "0.25,0.75\n0.5,0.5\n",
        "0,1\n0.25,0.75\n0.5,0.5\n",
        ",0,1\n0,0.25,0.75\n1,0.5,0.5\n",
        "agent_id,t0,t1\n0,0.25,0.75\n1,0.5,0.5\n",
        "agent\\target,1,2\n1,0.25,0.75\n2,0.5,0.5\n",
        ",10,20\n7,0.25,0.75\n3,0.5,0.5\n",
        "agent,A,B,All\nAda,0.25,0.75,1\nBo,0.5,0.5,1\n",
        "A (%),B (%)\n25%,75%\n50%,50%\n",
        "1,2\n1/4,3/4\n1/2,1/2\n",
        "agent,1,2\n1,25%,75%\n2,50%,50%\n",
        "Chances\n;T1;T2;Total\nAda;0,25;0,75;1\nBo;0,5;0,5;1\n",
    ],
)
def test_matrices_lose_their_labels(saved, text):
    assert read_matrix(saved(text)).tolist() == [[0.25, 0.75], [0.5, 0.5]]


def test_a_matrix_may_start_with_zero_and_one(saved):
    assert read_matrix(saved("0,1\n1,0\n")).tolist() == [[0, 1], [1, 0]]
    with pytest.raises(InputError, match="pandas"):
        read_matrix(saved("0,1,2\n0,1,0\n1,0,0\n"))


@pytest.mark.parametrize("heading", [",a,b", "P,a,b", "a,b"])
def test_a_matrix_may_name_its_rows_and_columns_alike(saved, heading):
    assert read_matrix(saved(f"{heading}\na,.7,.3\nb,.1,.9\n")).tolist() == [[0.7, 0.3], [0.1, 0.9]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0,5\n", "real numbers"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n", "not valid Matrix Market"),
        (",A,B,All\nAda,.2,.3,.5\nBo,.1,.1,.2\nAll,.3,.4,.7\n", "line 4 is a summary"),
        ("target,agent1,agent2\nA,.2,.3\nB,.1,.1\n", "Transpose it"),
        ("target\\agent,1,2\n1,.2,.3\n2,.1,.1\n", "Transpose it"),
        ("A (%),B (%)\n0.5,1\n1,0.5\n", "per cent"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(saved(text))
