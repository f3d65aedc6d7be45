"""The generated tools that a person has approved: one spec a file, in the data folder."""

from collections.abc import Iterator
from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.tools.tool import Tool


def approved_folder(settings: Settings) -> Path:
    return settings.home / "approved-tools"


def approved_tools(settings: Settings, taken: set[str]) -> Iterator[Tool]:
    """Those of the chosen categories. `taken` holds the names in use, in lower case."""
    for path in sorted(approved_folder(settings).glob("[!.]*.json")):
        # Imported here, so that a start with no approved tool does not pay for it.
        from athena_r1.tools.approved.spec import SpecError, require_unused
        from athena_r1.tools.approved.storage import read_spec

        try:
            spec = read_spec(path)
            require_unused(spec.name, taken)
        except SpecError as error:
            raise InputError(
                f"The approved tool {path} cannot be used: {error}. Correct or delete the file."
            ) from None
        taken.add(spec.name.lower())
        if spec.category in settings.tool_categories:
            yield spec.as_tool()
