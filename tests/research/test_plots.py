import pytest

from athena_r1.core.errors import InputError
from athena_r1.research.plots import figure
from support.shared import require_module


@pytest.fixture(autouse=True)
def needs_matplotlib():
    require_module("matplotlib")


def test_dollars_in_a_name_are_drawn_as_they_are_into_a_private_file(tmp_path):
    path = tmp_path / "new" / "plot.svg"
    with figure(path, (3, 2)) as drawn:
        axes = drawn.subplots()
        axes.set_yticks([0, 1], ["plain", r"$\nonsense{$"])
        axes.set_title(r"$\frac$")

    assert r"$\nonsense{$" in path.read_text()
    assert path.stat().st_mode & 0o077 == 0


def test_an_unknown_format_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match=r"\.png"), figure(tmp_path / "plot.doc", (3, 2)):
        pass
    assert not list(tmp_path.iterdir())
