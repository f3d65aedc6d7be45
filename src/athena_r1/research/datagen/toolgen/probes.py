"""Calls for a new tool, about real entities that its own source has been seen to hold."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import passages_of
from athena_r1.evidence.source import FieldQuery, LabelSource
from athena_r1.research.datagen.toolgen.graphql_parts import lookups
from athena_r1.tools.approved.apis import Api, GraphSchema
from athena_r1.tools.approved.spec import DRUG_NAME, LabelMapping, Spec, SpecError
from athena_r1.tools.labels.searching_terms import is_identifier

Arguments = dict[str, Any]

PROBES = 3
_LABELS_SAMPLED = 60
# No source lists its labels, but nearly every section holds one of these words.
_COMMON_WORDS = ("the", "and", "of", "for", "to", "in", "use", "mg")
_PHRASE_WORDS = 3
_EXAMPLE_ID = re.compile(r"\be\.?g\.?,? ([A-Za-z:_]*)(\d\w*)")
_SEARCH = """query($text: String!, $kind: String!) {
  search(queryString: $text, entityNames: [$kind], page: {index: 0, size: 5}) { hits { id } }
}"""


class Probes:
    """`read` gives a call's whole result, or nothing if there is no match."""

    def __init__(
        self, labels: Callable[[], LabelSource], read: Callable[[Spec, Arguments], str]
    ) -> None:
        self._labels, self._read = labels, read
        self._ids = cache(self._confirmed_ids)
        self._any_labels = cache(lambda: self._labels_with("indications_and_usage"))

    def sample(self, spec: Spec, api: Api, random: Random) -> list[Arguments]:
        """Empty if the source has nothing to try the tool on."""
        if spec.fields:
            return list(islice(self._label_calls(spec.fields, random), PROBES))
        assert isinstance(api, GraphSchema)
        return self._graphql_calls(spec, api, random)

    def _label_calls(self, mapping: LabelMapping, random: Random) -> Iterator[Arguments]:
        field = mapping.topic_fields[0]
        found = {label.set_id: label for label in (*self._labels_with(field), *self._any_labels())}
        holders = [label for label in found.values() if passages_of(label, field)]
        for label in random.sample(holders, len(holders)):
            if not mapping.reads:
                yield {mapping.argument: _phrase(label, field, random)}
            elif name := self._name_that_reaches(field, label):
                yield {DRUG_NAME: name}

    def _name_that_reaches(self, field: str, label: Label) -> str | None:
        """A name may stand for another maker's label, which need not have the field."""
        source = self._labels()
        for name in (*label.values("openfda.generic_name")[:1], label.name):
            matches = source.resolve(name).matches
            if matches and passages_of(source.label(matches[0].set_id), field):
                return name
        return None

    def _labels_with(self, field: str) -> tuple[Label, ...]:
        if is_identifier(field):
            return ()
        return self._labels().search([FieldQuery((field,), _COMMON_WORDS)], _LABELS_SAMPLED).labels

    def _graphql_calls(self, spec: Spec, api: GraphSchema, random: Random) -> list[Arguments]:
        """With every required argument, or else with the first optional id that can be had."""
        values = {name: self._values(api, name) for name in spec.parameter.required}
        ids = (name for name in spec.parameter.properties if name.endswith(("Id", "Ids")))
        for name in () if values else ids:
            if found := self._values(api, name):
                values = {name: found}
                break
        columns = [random.sample(found, len(found)) for found in values.values()]
        rows = list(islice(zip(*columns, strict=False), PROBES)) if values else [()]
        properties = spec.parameter.properties
        return [
            {
                name: [value] if properties[name].type == "array" else value
                for name, value in zip(values, row, strict=True)
            }
            for row in rows
        ]

    def _values(self, api: GraphSchema, argument: str) -> list[str]:
        by_id = lookups(api)
        if (single := argument.removesuffix("s")) in by_id:
            return self._ids(api, single)
        if single.endswith("Id"):
            return ["".join(example) for example in _examples(api, argument)]
        # Free text, as for a search, which finds a record by its id as well as by its name.
        return next(filter(None, (self._ids(api, name) for name in by_id)), [])

    def _confirmed_ids(self, api: GraphSchema, argument: str) -> list[str]:
        """Documented ids get retired, so a search adds others, and each is looked up."""
        root, examples = lookups(api)[argument], _examples(api, argument)
        candidates = ["".join(example) for example in examples]
        for text in dict.fromkeys([root, *(letters for letters, _ in examples if letters)]):
            lines = self._query(api, _SEARCH, text=text, kind=root).splitlines()
            candidates += (json.loads(line[2:])["id"] for line in lines if line.startswith("- "))
        lookup = f"query($id: String!) {{ {root}({argument}: $id) {{ id __typename }} }}"
        confirmed = (id for id in dict.fromkeys(candidates) if self._query(api, lookup, id=id))
        return list(islice(confirmed, 2 * PROBES))

    def _query(self, api: GraphSchema, query: str, **texts: str) -> str:
        """Nothing, where the schema does not allow this query."""
        properties = {name: {"type": "string"} for name in texts}
        config = {
            "name": "OpenTargets_sample_ids",
            "description": "Finds real ids for a probe.",
            "type": "OpenTarget",
            "parameter": {"type": "object", "properties": properties, "required": list(texts)},
            "query_schema": query,
        }
        try:
            api.check(spec := Spec.of(config))
        except SpecError:
            return ""
        return self._read(spec, texts)


def _phrase(label: Label, field: str, random: Random) -> str:
    if is_identifier(field):
        return random.choice(label.values(field))
    words = random.choice(passages_of(label, field)).text.split()
    words = [word for word in words if any(map(str.isalnum, word))]
    start = random.randrange(max(len(words) - _PHRASE_WORDS, 0) + 1)
    return " ".join(words[start : start + _PHRASE_WORDS])


def _examples(api: GraphSchema, argument: str) -> list[tuple[str, str]]:
    """The ids that the documentation gives for it, each as its opening letters and the rest."""
    texts = (
        f"{field.description if len(field.args) == 1 else ''} {field.args[argument].description}"
        for field in api.roots.values()
        if argument in field.args
    )
    return _EXAMPLE_ID.findall(" ".join(texts))
