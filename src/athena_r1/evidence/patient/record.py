"""What is known of a patient, as plain data that holds no name or identifier."""

from typing import Final, Literal, NotRequired

from typing_extensions import TypedDict

from athena_r1.evidence.vocabulary.grades import Scale

FORMAT = 2
LISTS: Final = ("conditions", "allergies", "medicines")

Status = Literal["present", "denied", "past", "proposed", "someone_else"]
Origin = Literal["record", "case"]  # "case" is the question with the clinician's notes
# "starting" is about to begin or has just begun. A held medicine is "past", and may be resumed.
Phase = Literal["starting", "continuing", "held", "stopped"]
# An identifier is left out on purpose, and hides no clinical fact.
UnreadKind = Literal["words", "number", "field", "identifier"]
FlagKind = Literal[
    "death",
    "stale_order",
    "stale_value",
    "conflict",
    "implausible",
    "unknown_unit",
    "ambiguous",
    "changed",
    "corrected",
    "second_reader",
]


class Amount(TypedDict):
    amount: float
    unit: str  # "mg", "mcg", "g", "mg/kg", "mg/m2", "units", "mEq", "mL", "tablet"… or "" if none


class Medicine(TypedDict):
    """One order. Two orders of one drug stay two."""

    name: str  # for `LabelSource.resolve`: "Simvastatin 20 MG Oral Tablet"
    given: str  # the name and directions as written, less any words that were not understood
    ingredients: list[str]  # lower case and without salts; empty if they are not known
    drug_class: str  # the concept, where only a class is named: "on a nitrate"
    status: Status
    phase: Phase | None  # None if it is only asked about, denied or someone else's
    purpose: list[str]  # the concepts of what it is said to be for
    dose: Amount | None  # of one administration; the top of a range
    dose_is_strength: bool  # no quantity was ordered, so `dose` is one tablet or capsule
    frequency: str  # "twice daily", "every 6 hours", "once weekly"; empty if not given
    times_a_day: float | None  # the most that the order allows; 1/7 if weekly
    daily: Amount | None  # the total on a day of dosing; if as needed, the most allowed
    weekly: NotRequired[Amount | None]  # in a week that has any dose
    strengths: NotRequired[list[Amount]]  # of a combination, whose dose is a count of tablets
    course_days: NotRequired[float | None]
    dose_doubt: NotRequired[str]  # why the directions are partly unread; more may be taken
    as_needed: bool
    route: str
    ordered: str | None  # an ISO date
    stopped_days_ago: int | None  # of a past medicine; None if not known
    origin: Origin


class Allergy(TypedDict):
    name: str  # the substance or class alone: "penicillin"
    ingredients: list[str]  # of a drug, if they are known
    concepts: list[str]  # its classes, or an allergy such as "sulfonamide_allergy"
    reaction: str
    reaction_concepts: list[str]
    status: Status
    origin: Origin


class Grade(TypedDict):
    scale: Scale
    value: str  # a key of `vocabulary.grades.GRADES`


class Condition(TypedDict):
    """A disease, procedure, genotype or habit. A "proposed" one is suspected or planned."""

    name: str
    concepts: list[str]  # the narrowest first; empty if no terminology knows it
    grade: Grade | None
    qualifiers: list[str]  # "severe", "active", "uncontrolled"…
    status: Status
    days_ago: int | None  # of a past one, if that is said
    origin: Origin


class Lab(TypedDict):
    name: str  # "eGFR", "creatinine clearance", "creatinine", "potassium"…
    measure: str  # "egfr", "crcl", "alt"…; empty for a test that is kept as it was written
    value: float  # in `unit`, which is the same for every result of this name but for "× ULN"
    comparator: str  # ">" in "eGFR >60"; else empty
    unit: str
    upper_limit: float | None  # of normal, in `unit`, if it is given
    date: str | None
    origin: Origin


class Unread(TypedDict):
    """A part of the input that was not understood. The words of a record are never kept."""

    kind: UnreadKind
    where: str  # for the reader: "line 3", 'the field "misc"'
    start: int | None  # in characters of the text that was given, if it was text
    end: int | None
    origin: Origin
    words: NotRequired[str]  # of a question or note, which is stored as typed anyway


class Unrecognised(TypedDict):
    """A word that stands as a drug's name would, and is none that is known."""

    word: str
    suggestions: list[str]
    origin: Origin


class Flag(TypedDict):
    kind: FlagKind
    text: str  # a sentence for the reader
    about: list[str]  # the names of the labs or medicines concerned


class Patient(TypedDict):
    format: int
    characters_held: NotRequired[int]  # of the case: an edited record has taken them in already
    age: float | None  # in years; at death, if one is recorded
    sex: Literal["female", "male"] | None
    weight_kg: float | None
    height_cm: float | None
    pregnancy: Status | None
    gestation_weeks: float | None
    lactation: Status | None
    medicines: list[Medicine]
    allergies: list[Allergy]
    no_known_allergies: bool  # said in so many words; an empty list alone means "not given"
    conditions: list[Condition]
    labs: list[Lab]  # the latest of each name; several if they disagree and none is the later
    flags: list[Flag]
    unread: list[Unread]
    unrecognised: list[Unrecognised]
    # Concepts and ingredients that the clinician took out, and the question's words still name.
    removed: NotRequired[list[str]]


def blank_patient() -> Patient:
    return Patient(
        format=FORMAT,
        age=None,
        sex=None,
        weight_kg=None,
        height_cm=None,
        pregnancy=None,
        gestation_weeks=None,
        lactation=None,
        medicines=[],
        allergies=[],
        no_known_allergies=False,
        conditions=[],
        labs=[],
        flags=[],
        unread=[],
        unrecognised=[],
    )
