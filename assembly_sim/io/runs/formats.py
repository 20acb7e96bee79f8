"""Each stored format has a chain of migrations that leads from version 1 to today's."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from assembly_sim.io.runs import migrations
from assembly_sim.io.runs.migrations import Content
from assembly_sim.support.errors import InputError


class Format(NamedTuple):
    """A Format is a kind of stored file. Its version follows from its number of migrations."""

    name: str
    migrations: tuple[Callable[[Content], Content], ...] = ()
    """The functions that take content from version 1 to 2, from 2 to 3, and so on."""

    @property
    def version(self) -> int:
        return 1 + len(self.migrations)

    def check(self, version: object, source: object) -> None:
        """Raise InputError, which names `source`, unless this release reads that version."""
        if type(version) is not int or not 1 <= version <= self.version:
            raise InputError(
                f"{source}: in format {version!r:.20}, and this release reads {self.name} files up "
                f"to format {self.version}. Upgrade assembly-sim"
            )

    def upgraded(self, content: Content, version: Any, source: object) -> Content:
        """Return content of that version migrated to today's.

        Raise InputError, which names `source`, if this release cannot read that version.
        """
        self.check(version, source)
        for migrate in self.migrations[version - 1 :]:
            content = migrate(content)
        return content

    def stamped(self, content: Mapping[str, Any]) -> Content:
        """Return the content with today's version under `format`."""
        return {"format": self.version, **content}

    def unstamped(self, content: Mapping[str, Any], source: object) -> Content:
        """Return the content upgraded and without `format`. If it has none, it is of version 1.

        Raise InputError, which names `source`, if this release cannot read its version.
        """
        rest = {key: value for key, value in content.items() if key != "format"}
        return self.upgraded(rest, content.get("format", 1), source)


POLICY = Format(
    "policy",
    (migrations.name_plans_and_features, migrations.add_margins, migrations.add_drops_cards),
)
RESUME = Format(
    "resume",
    (
        migrations.name_training_state,
        migrations.add_plant_state,
        migrations.add_advice,
        migrations.drop_the_teacher,
        migrations.add_assembly,
        migrations.add_failure_patterns,
        migrations.train_in_one_round,
        migrations.rename_state_fields,
        migrations.add_shared_tasks,
    ),
)
SETTINGS = Format(
    "settings",
    (
        migrations.add_start,
        migrations.add_head_starts,
        migrations.start_from_advice,
        migrations.split_by_length_of_life,
    ),
)
ANSWERS = Format("answers", (migrations.say_what_other_codes_mean,))
HISTORY = Format("history")
RESULTS = Format("results")
ANALYSIS = Format("analysis")
RECORD = Format("folder", (migrations.record_before_writing,))
