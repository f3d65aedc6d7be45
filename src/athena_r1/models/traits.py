"""How the backends differ, as far as the graph needs to know."""

from dataclasses import dataclass

from athena_r1.core.settings import Backend


@dataclass(frozen=True)
class Traits:
    writes: bool = True  # prose of its own, which must be checked
    needs_compaction: bool = True  # else it chooses what it reads from the whole trace
    reads_first: bool = False  # a general model looks nothing up unless it is done for it
    asks: bool = False  # it can put a question of its own to the clinician
    judges: bool = False  # it can say whether a passage means what a statement does
    is_private: bool = False  # it always runs in this process, and so may see a patient's note
    is_small: bool = False  # it is led to the deciding words, and trusted only where it matches
    only_delegates: bool = False  # where it may delegate, it expects no other tool


_GENERAL = Traits(reads_first=True, asks=True, judges=True)

TRAITS = {
    Backend.ATHENA: Traits(only_delegates=True),
    Backend.CHAT: _GENERAL,
    Backend.GPT: _GENERAL,
    Backend.EMBEDDED: Traits(
        needs_compaction=False, reads_first=True, is_private=True, judges=True, is_small=True
    ),
    Backend.QUOTES: Traits(writes=False, needs_compaction=False),
}
