import pytest

from classical.errors import InputError, require


def test_a_missing_extra_gives_its_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[control\]"'):
        require("no_such_package.part", extra="control")
