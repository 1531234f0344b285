"""What a rule sees of a HIT: the maps `first` and `second`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from portal.campaigns.columns import column_key
from portal.models import Hit, ManualTask
from portal.rules import Rule

BUILT_IN_KEYS = ("priority", "maxAssignments", "creationTime", "dueDate", "expirationTime")
# Those that a single HIT has values of its own for.
OWN_KEYS = ("maxAssignments", "creationTime", "expirationTime")


def rule_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%m-%d-%Y %H:%M:%S")


def task_values(task: ManualTask) -> dict[str, str]:
    """The built-in keys and custom attributes."""
    times = {"creationTime": task.posted_at, "dueDate": task.due_at, "expirationTime": task.expires_at}
    return {
        "priority": str(task.priority),
        "maxAssignments": str(task.max_assignments),
        **{key: rule_time(moment) for key, moment in times.items() if moment},
        **task.attributes,
    }


def own_values(hit: Hit, created_at: datetime) -> list[str]:
    """For OWN_KEYS. They are stored after the HIT's cells, so that whatever reads those has these too."""
    return [
        str(hit.max_assignments),
        rule_time(created_at),
        rule_time(hit.expires_at) if hit.expires_at else "",
    ]


@dataclass(frozen=True)
class RuleInput:
    """How one rule sees the rows of one file. Keys that the rule cannot read are left out."""

    shared: dict[str, str]
    # Each key that comes from a column: its name, the column's position, and whether an empty cell
    # leaves the Manual Task's own value (or its absence) in place.
    from_cells: tuple[tuple[str, int, bool], ...]

    @classmethod
    def of(cls, rule: Rule, task: ManualTask) -> "RuleInput":
        return cls.build(rule, task_values(task), task.columns, is_standing=task.is_standing)

    @classmethod
    def build(
        cls, rule: Rule, shared: Mapping[str, str], columns: Sequence[str], *, is_standing: bool = False
    ) -> "RuleInput":
        named = {column_key(name) for name in rule.includes.names}
        positions = {column_key(column): position for position, column in enumerate(columns)}
        # A column answers to its own name, and to however the rule spells that name.
        spellings = dict.fromkeys([*rule.includes.names, *columns, *sorted(rule.literals)])
        from_cells = tuple(
            (key, positions[column], key in BUILT_IN_KEYS or key in shared)
            for key in spellings
            if (column := column_key(key)) in positions
            and (column in named or (rule.includes.everything and key not in BUILT_IN_KEYS))
            and (rule.keys is None or key in rule.keys)
        )
        readable = {key: value for key, value in shared.items() if rule.keys is None or key in rule.keys}
        own = tuple(
            (key, position, True)
            for position, key in enumerate(OWN_KEYS if is_standing else (), len(columns))
            if rule.keys is None or key in rule.keys
        )
        return cls(readable, own + from_cells)

    def seen(self, cells: Sequence[str]) -> dict[str, str]:
        values = self.shared.copy()
        for key, position, defers in self.from_cells:
            if cells[position] or not defers:
                values[key] = cells[position]
        return values
