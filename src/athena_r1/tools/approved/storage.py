"""A spec as a file that ToolUniverse can load too, beside the description of its API."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes, write_private
from athena_r1.tools.approved.spec import Spec, SpecError

if TYPE_CHECKING:
    from athena_r1.tools.approved.apis import Api

FORMAT = 1
MAX_BYTES = 2**20


class Provenance(BaseModel):
    """The keys of a file besides those of its spec."""

    format: int = FORMAT
    writer: str  # the teacher's name, or "templates"
    api: str = Field(pattern=r"^[0-9a-f]+\.(yaml|graphql)$")  # a file in apis/
    test_examples: list[dict[str, Any]] = Field(min_length=1, max_length=20)
    checked: str = ""  # the digest of the spec when it last passed those calls


def read_spec(path: Path) -> Spec:
    """A spec that was edited since its check is validated against its API's description again."""
    spec, provenance = read_file(path)
    if provenance.checked != digest(spec):
        api_of(path, provenance).check(spec)
    return spec


def read_file(path: Path) -> tuple[Spec, Provenance]:
    try:
        stored = json.loads(decode(read_bytes(path, MAX_BYTES)))
    except InputError as error:
        raise SpecError(str(error).rstrip(".")) from None
    except (ValueError, RecursionError) as error:
        raise SpecError(f"it is not a JSON file ({str(error).rstrip('.')})") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise SpecError(f"it is not a spec in format {FORMAT}; a newer athena-r1 may read it")
    try:
        provenance = Provenance.model_validate(stored)
    except ValidationError as error:
        raise SpecError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
    config = {key: value for key, value in stored.items() if key not in Provenance.model_fields}
    return Spec.of(config), provenance


def api_of(path: Path, provenance: Provenance) -> "Api":
    from athena_r1.tools.approved.apis import read_api

    return read_api(path.parent / "apis" / provenance.api)


def write_checked(folder: Path, spec: Spec, provenance: Provenance, api: "Api") -> Path:
    """Whole or not at all, since an agent may be starting."""
    path = folder / f"{spec.name}.json"
    stored = spec.config() | provenance.model_dump() | {"checked": digest(spec)}
    _replace(folder / "apis" / provenance.api, api.text)
    _replace(path, json.dumps(stored, indent=2) + "\n")
    return path


def digest(spec: Spec) -> str:
    return hashlib.sha256(json.dumps(spec.config(), sort_keys=True).encode()).hexdigest()[:16]


def _replace(path: Path, text: str) -> None:
    write_private(draft := path.with_suffix(".part"), text)
    draft.replace(path)
