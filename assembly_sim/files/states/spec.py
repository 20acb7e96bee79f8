"""The keys of a state."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from assembly_sim.files.tables.reading import words
from assembly_sim.line.spec import Amount, Amounts, Name
from assembly_sim.settings import Settings

VERSION = 1
OTHER_WORDS = {"running": "working", "idle": "starved", "waiting for crew": "failed"}

Count = Annotated[int, Field(ge=0, le=10**9)]
_WORD = BeforeValidator(
    lambda text: OTHER_WORDS.get(words(text), words(text)) if isinstance(text, str) else text
)
Status = Literal[
    "working",
    "starved",
    "blocked",
    "bypassed",
    "changeover",
    "failed",
    "service",
    "repair",
    "overhaul",
]


class StationNow(Settings):
    """One station. docs/recommend.md says what each key means, and what its absence does."""

    status: Annotated[Status, _WORD]
    level: Count | None = None
    age: Amount | None = None
    buffer: Count | None = None
    work_behind: Amount | None = None
    work_ahead: Amount | None = None
    plan: Annotated[str, _WORD] | None = None
    time_in_job: Amount | None = None
    part: Annotated[Literal["none", "unfinished", "finished"], _WORD] | None = None
    time_on_part: Amount | None = None
    changeover_left: Amount | None = None
    services: Count | None = None
    jobs: Count | None = None
    run_time: Amount | None = None
    since_job: Amount | None = None
    waited: Amount | None = None

    @field_validator("plan")
    @classmethod
    def _unless_usual(cls, plan: str | None) -> str | None:
        return None if plan in ("home", "normal", "none", "no change") else plan


class LineNow(Settings):
    version: int = VERSION
    stations: dict[Name, StationNow]
    mix: Amounts | None = None
    plan: Annotated[Literal["home", "balance"], _WORD] | None = None
    moved: dict[Name, dict[Name, Name]] | None = None

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}. Upgrade assembly-sim")
        return version
