"""The study as commented YAML."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined
from pydantic import ValidationError

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes, write_private
from athena_r1.research.cohort.study import FORMAT, Study, StudyFaultError
from athena_r1.research.cohort.study import Path as FieldPath

MAX_BYTES = 2**21
_PLAIN_WORDS = {"extra_forbidden": "there is no such field", "missing": "this field is missing"}


class _Loader(yaml.SafeLoader):
    """Refuses what YAML would otherwise settle in silence."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(None, None, "aliases are not allowed", self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name} is given twice", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


# Numbers are left to the fields that expect them: YAML would read 030 as 24.
for _tag in ("int", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda loader, node: node.value)


def read_study(path: Path) -> Study:
    """A study that is ready to run."""
    root, fields = _parsed(path)
    if (version := fields.pop("format", None)) != str(FORMAT):
        mend = "A newer athena-r1 may read it." if version else f"Add the line `format: {FORMAT}`."
        raise InputError(f"{path} is not a study in format {FORMAT}. {mend}")
    try:
        study = Study.model_validate(fields)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the spelling is what to mend.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place, problem = first["loc"], _PLAIN_WORDS.get(first["type"], first["msg"])
        if isinstance(cause := first.get("ctx", {}).get("error"), StudyFaultError):
            place, problem = cause.path, str(cause)
        elif place[0] == "socioeconomic":
            place, problem = place[:1], "give a concept id, person.COLUMN or null"
        field = ".".join(step for step in place if isinstance(step, str))
        raise InputError(f"{path}, line {_line(root, place)}, {field}: {problem}.") from None
    if study.washout_days is None:
        line = _line(root, ("washout_days",))
        raise InputError(f"{path}, line {line}, washout_days: give a number; 0 is no washout.")
    if unresolved := study.unresolved():
        places = (f"{name!r} (line {_line(root, ('concept_sets', name))})" for name in unresolved)
        raise InputError(
            f"{path} has unresolved terms: {', '.join(places)}. Give each its concept ids, or take "
            "it out of the comparison."
        )
    return study


def write_study(path: Path, study: Study, comments: Mapping[str, Sequence[str]]) -> None:
    """`comments` stand inside the concept set of that name."""
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"yaml": _flow, "one_line": _one_line}
    template = (files(__package__) / "data" / "study.yaml.jinja").read_text("utf-8")
    text = environment.from_string(template).render(format=FORMAT, study=study, comments=comments)
    write_private(path, text)


def _parsed(path: Path) -> tuple[yaml.Node, dict[str, Any]]:
    try:
        loader = _Loader(decode(read_bytes(path, MAX_BYTES)))
        root = loader.get_single_node()
        fields = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}.") from None
    except InputError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError):
        raise InputError(f"{path} is not YAML text, or is nested too deeply.") from None
    if root is None or not isinstance(fields, dict):
        raise InputError(f"{path} is not a study. `cohort hypothesize` writes one.")
    return root, fields


def _line(node: yaml.Node, place: FieldPath) -> int:
    """Of the field, or of the nearest one that holds it."""
    line = node.start_mark.line
    for step in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line
    return int(line) + 1


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _flow(value: object) -> str:
    """JSON is YAML, once the characters that YAML forbids are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
