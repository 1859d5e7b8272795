"""Bytes become text, within a limit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classical.errors import InputError
from classical.files import read_graph, read_matrix, read_points, read_text
from classical.sync import read_network
from classical.tasks.maps import read_map


def test_text_loses_its_byte_order_mark_and_carriage_returns(saved):
    assert read_text(saved("\ufeffa\r\nb\rθ\n")) == "a\nb\nθ\n"


@settings(derandomize=True)
@given(
    st.lists(
        st.sampled_from(["café", "Zoë", "Åsa", "São", "µm", "°", "O’Neil", "–2", "ID3", "MZ", "1,5"]),
        min_size=1,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_excels_encodings_give_the_same_text_even_in_tiny_files(saved, cells, encoding):
    text = ";".join(cells) + "\n"
    assert read_text(saved(text.encode(encoding))) == text


def test_what_is_no_text_is_refused_with_the_remedy(saved):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(saved(bytes(range(32)) * 9))


def test_missing_files_folders_and_large_files_are_refused(saved, tmp_path):
    with pytest.raises(InputError, match=r"nothing\.csv does not exist"):
        read_text(tmp_path / "nothing.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="over the limit of 3 bytes"):
        read_text(saved("four"), max_bytes=3)


@pytest.mark.parametrize("read", [read_text, read_points, read_matrix, read_graph, read_network, read_map])
@pytest.mark.parametrize("path", [None, 3, [[1, 2]], b"a.csv", np.zeros((2, 2)), "", "a\0b"])
def test_what_is_no_file_name_is_refused(read, path):
    with pytest.raises(InputError):
        read(path)
