"""ToolUniverse's tool definitions, read from its files. Importing it would take seconds."""

from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import orjson

from athena_r1.core.errors import InputError

ToolConfig = dict[str, Any]


def read_category(category: str) -> list[ToolConfig]:
    files = _category_files()
    if category not in files:
        by_lower_case = {name.lower(): name for name in files}
        near = [by_lower_case[name] for name in get_close_matches(category.lower(), by_lower_case)]
        mend = f"Did you mean {' or '.join(near)}?" if near else "Correct tool_categories."
        raise InputError(f"ToolUniverse has no tool category {category!r}. {mend}")
    try:
        configs = orjson.loads(Path(files[category]).read_bytes())
    except (OSError, orjson.JSONDecodeError) as error:
        raise InputError(f"Cannot read the tool category {category!r}: {error}") from error
    return [configs] if isinstance(configs, dict) else configs


@cache
def published_names() -> frozenset[str]:
    """Of ToolUniverse's tools in every category, in lower case."""
    present = (name for name, file in _category_files().items() if Path(file).is_file())
    configs = (config for category in present for config in read_category(category))
    return frozenset(str(config.get("name")).lower() for config in configs)


@cache
def _category_files() -> dict[str, str]:
    """Run the one module that maps categories to files. It needs only the standard library."""
    package = find_spec("tooluniverse")
    if package is None or package.origin is None:
        raise InputError('ToolUniverse is not installed. Run: pip install "tooluniverse>=1.5.7,<2"')
    path = Path(package.origin).with_name("default_config.py")
    spec = spec_from_file_location("tooluniverse_categories", path)
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return dict(module.default_tool_files)
