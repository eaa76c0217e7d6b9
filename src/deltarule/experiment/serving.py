"""Starting a study's server, and telling the experimenter its links."""

import logging
import mimetypes
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from deltarule.errors import InputError
from deltarule.experiment import addresses, bids
from deltarule.experiment.folder import (
    SCHEDULE,
    SETTINGS,
    changed_settings,
    check_folder,
    claim,
    first_session,
    keep_copy,
    only_session,
    sessions_in,
)
from deltarule.experiment.labels import check_group, check_label, refuse_lookalike
from deltarule.experiment.roster import Roster
from deltarule.experiment.session import SCRIPTS
from deltarule.experiment.settings import DEFAULTS, load_settings, untranslated
from deltarule.paradigms import get_task
from deltarule.paradigms.rating import SCHEDULE_COLUMNS
from deltarule.wording import listed

logger = logging.getLogger("deltarule")


def run(
    task: str,
    out: str | Path = "study",
    *,
    participant: str | Sequence[str] = (),
    group: str | None = None,
    session: str | None = None,
    settings: str | Path | None = None,
    schedule: str | Path | None = None,
    seed: int = 0,
    host: str = "127.0.0.1",
    port: int = 8642,
) -> None:
    """Serve a task until interrupted, and record it in the BIDS dataset `out`.

    Prints the experimenter's link, where participants are added, and a link for each `participant`
    and for everyone who has not finished. `settings` (TOML) and the effort task's `schedule` are
    copied into the study, and apply from then on. Port 0 takes any free port.
    """
    _require_extra()
    chosen, root = get_task(task), Path(out)
    if task not in SCRIPTS:
        raise InputError(f"{task} can be simulated, but not run. Choose from {listed(SCRIPTS)}.")
    named = [participant] if isinstance(participant, str) else participant
    labels = [check_label(label) for label in named]
    session = only_session(root) if session is None else check_label(session, "session")
    refuse_lookalike(session, sessions_in(root), "session")
    check_group(group)
    if group and not labels:
        raise InputError("--group needs --participant. Or enter both on the experimenter's page.")
    source = Path(settings or (root / SETTINGS if (root / SETTINGS).exists() else DEFAULTS))
    loaded = load_settings(task, source)
    schedule = schedule or (root / SCHEDULE if (root / SCHEDULE).exists() else None)
    sequence = pd.DataFrame(chosen.read_schedule(schedule)).to_dict("records") if schedule else None
    try:
        check_folder(root, task)
        with _listen(host, port) as listener, claim(root, task) as key:
            text, default = (path.read_text(encoding="utf-8") for path in (source, DEFAULTS))
            keep_copy(source, text, root / SETTINGS, default)
            if schedule and sequence:
                rows = [
                    {name: row[name] for name in ("block", *SCHEDULE_COLUMNS)} for row in sequence
                ]
                keep_copy(Path(schedule), bids.table_text(rows), root / SCHEDULE)
            bids.describe_dataset(root, chosen)
            roster = Roster(root, chosen, loaded, key, seed, session, sequence)
            _warn_of_settings(roster)
            _enrol(roster, labels, group)
            _serve(roster, listener)
    except OSError as error:
        raise InputError(f"Cannot use {root} ({error}). Choose another --out.") from error


def _enrol(roster: Roster, labels: Sequence[str], group: str | None) -> None:
    """The command that began a morning must also restart it, whoever has finished since
    or has had their group corrected."""
    first = first_session(roster.root, roster.session)
    for label in labels:
        if (session := roster.find(label)) and session.finished:
            print(f"Participant {label} has finished. Another visit needs another --session.")
            continue
        corrected = roster.groups().get(label) if session and group else None
        if corrected not in (None, group):
            logger.warning(
                "%s stays in the group %s, not %s. The experimenter's page can change that.",
                *(label, corrected, group),
            )
        roster.enrol(label, corrected or group)
        if roster.lacks(label, first):
            logger.warning("%s has no session %s. Check the label and --out.", label, first)


def _warn_of_settings(roster: Roster) -> None:
    if names := untranslated(roster.task.name, roster.settings):
        logger.warning(
            "These texts are still in English: %s. Translate them in %s; `deltarule settings` "
            "writes a file with all of them.",
            listed(names, 100),
            roster.root / SETTINGS,
        )
    if changes := changed_settings(roster.root, roster.settings):
        logger.warning(
            "New participants get other settings than the last one who was added: %s. If that is "
            "not meant, edit %s and restart.",
            listed(changes, 100),
            roster.root / SETTINGS,
        )


def _require_extra() -> None:
    if not all(map(find_spec, ("starlette", "uvicorn", "segno", "psutil"))):
        raise InputError("Running a task needs more libraries: pip install 'deltarule[experiment]'")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port or --host."
        ) from error
    # Or each reply's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(roster: Roster, address: str) -> None:
    lines = [
        f"Recording the {roster.task.name} task, session {roster.session}, in {roster.root}, "
        f"with the settings in {roster.root / SETTINGS}.",
        f"Experimenter (adds participants): {address}experimenter.html#{roster.secret()}",
    ]
    for label, session in roster.unfinished().items():
        lines.append(f"Participant {label} ({session.progress}): {address}#{roster.secret(label)}")
    print(
        *lines, "Press Ctrl-C to stop. The links work again after a restart.", sep="\n", flush=True
    )


def _serve(roster: Roster, listener: socket.socket) -> None:
    import uvicorn

    from deltarule.experiment.server import HEADERS, build_app

    # Windows's registry can call scripts plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    host, port = listener.getsockname()[:2]
    server = uvicorn.Server(
        uvicorn.Config(
            build_app(roster, addresses.for_other_devices(host, port)),
            headers=HEADERS,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
    )
    # In a thread, because a notebook's main thread already runs an event loop.
    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(server.run, [listener])
        try:
            _announce(roster, addresses.page_address(host, port))
            while not wait([serving], timeout=0.5).done:  # Windows interrupts only timed waits
                pass
        except KeyboardInterrupt:
            pass
        finally:
            server.should_exit = True
        serving.result()
