"""Figures drawn without pyplot, so that a host program's backend and settings stay as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from athena_r1.core.errors import InputError
from athena_r1.core.files import private_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def figure(path: Path, size: tuple[float, float]) -> Iterator["Figure"]:
    """Saved at the end, in the format of the path's suffix. `size` is in inches."""
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    drawn = Figure(figsize=size, dpi=150, layout="constrained")
    formats = drawn.canvas.get_supported_filetypes()
    if path.suffix.lower().removeprefix(".") not in formats:
        raise InputError(f"Cannot draw {path}: end its name in .png, .svg or .pdf.")
    yield drawn
    # Names come from users' files, where "$" is a dollar. A log axis needs a plain formatter.
    for text in drawn.findobj(Text):
        text.set_parse_math(False)
    try:
        drawn.savefig(private_file(path))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
