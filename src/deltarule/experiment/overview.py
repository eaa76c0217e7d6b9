"""What the experimenter's page lists: how far everyone has come, and none of their responses."""

from collections.abc import Iterator
from datetime import UTC, datetime

from deltarule.errors import InputError
from deltarule.experiment.folder import first_session
from deltarule.experiment.labels import lookalike
from deltarule.experiment.roster import Roster
from deltarule.experiment.script import Row
from deltarule.study.names import natural_key


def overview(roster: Roster) -> Row:
    groups, first = roster.groups(), first_session(roster.root, roster.session)
    spellings = set(filter(None, groups.values()))

    def notes(label: str) -> Iterator[str]:
        if roster.lacks(label, first):
            yield f"Has no session {first}."
        if not groups[label] and any(groups.values()):
            yield "Needs a group, as the others have one."
        if (group := groups[label]) and (other := lookalike(group, spellings - {group})):
            yield f"Their group is also spelled {other}."

    return {
        "study": roster.root.resolve().name,
        "task": roster.task.name,
        "session": roster.session,
        "people": [
            {"label": label, "group": groups[label] or "", "notes": list(notes(label))}
            | _standing(roster, label)
            for label in sorted(groups, key=natural_key)
        ],
    }


def _standing(roster: Roster, label: str) -> Row:
    try:
        session = roster.find(label)
    except InputError as error:
        return {"progress": str(error), "actions": []}
    if session is None:
        return {"progress": "not added to this session", "actions": ["enrol"]}
    last = session.last_response
    offered = {"link": not session.finished, "assist": session.trouble, "remove": not last}
    return {
        "progress": session.progress,
        "share": session.share_done,
        "trouble": session.trouble,
        "idle_seconds": last and round((datetime.now(UTC) - last).total_seconds()),
        "in_sight": session.holder.is_in_sight and not session.finished,
        "secret": None if session.finished else roster.secret(label),
        "actions": [action for action, applies in offered.items() if applies],
    }
