"""One participant's session: where their script stands, and its record on disk."""

import json
import threading
from datetime import UTC, datetime

from deltarule.errors import InputError
from deltarule.experiment.bids import Files, table_text, write_trials
from deltarule.experiment.effort import EffortScript
from deltarule.experiment.helicopter import HelicopterScript
from deltarule.experiment.keys import positions_of
from deltarule.experiment.script import MAIN, Row, Screen, Script
from deltarule.experiment.settings import Settings, completed, key_names
from deltarule.experiment.storage import append_line, recover_lines, write_durably
from deltarule.experiment.tabs import Holder
from deltarule.paradigms import get_task

SCRIPTS: dict[str, type[Script]] = {
    "helicopter": HelicopterScript,
    "helicopter-shifting": HelicopterScript,
    "effort": EffortScript,
}


class Session:
    """The plan and the log of responses are the whole state. The tables follow from them."""

    _screen: Screen
    _step: int
    _unsaved: bool
    """Whether the script has run ahead of the disk, because a write failed."""

    last_response: datetime | None

    def __init__(self, files: Files, study_settings: Settings) -> None:
        self.files, self._study_settings = files, study_settings
        self.holder = Holder()
        self._lock = threading.Lock()
        self._is_withdrawn = False
        self._restore()

    @property
    def finished(self) -> bool:
        return self._screen.kind == "end"

    @property
    def trouble(self) -> str | None:
        return self._script.trouble

    @property
    def share_done(self) -> float:
        return len(self._script.trials) / self._n_planned

    @property
    def progress(self) -> str:
        if not self._step:
            return "not begun"
        if self.finished:
            return "finished"
        if not self._script.trials:
            return "instructions and practice"
        return f"{len(self._script.trials)} of {self._n_planned} trials done"

    @property
    def _n_planned(self) -> int:
        return sum(map(len, self._script.phases[MAIN]))

    def opening(self) -> Row:
        """What a page needs when it loads: the wording, the keys and the current screen."""
        with self._lock:
            settings, scale = self._script.settings, self._script.task.scale
            shared = {name: settings[name] for name in ("language", "keys", "text")}
            shared |= {"positions": positions_of(settings["keys"]), "names": key_names(settings)}
            look = self._script.look | {"pause_seconds": settings["pause_seconds"]}
            setup = shared | look | {"low": scale.low, "high": scale.high}
            return {"setup": setup, "screen": self._current()}

    def respond(self, step: int, response: Row) -> Row:
        """Record the response to screen number `step`, and give the screen to show next.

        A response to any other screen, such as one sent twice, changes nothing.
        """
        with self._lock:
            self._catch_up()
            if step == self._step and not self.finished:
                self._screen.check(response)
                self._advance(response)
            return self._current()

    def assist(self) -> None:
        """The experimenter's help is logged among the responses, and replayed with them."""
        with self._lock:
            self._catch_up()
            self._script.assist()
            self._unsaved = True
            self._log(self._screen.kind, assisted=True)
            self._unsaved = False

    def withdraw(self) -> bool:
        """Take no more responses, unless there has been one. Says whether it is withdrawn."""
        with self._lock:
            self._is_withdrawn = not self._step
            return self._is_withdrawn

    def _catch_up(self) -> None:
        if self._is_withdrawn:
            raise InputError("This session has been withdrawn.")
        if self._unsaved:
            self._restore()

    def _current(self) -> Row:
        self._catch_up()
        return {"step": self._step, "kind": self._screen.kind} | self._screen.shows

    def _advance(self, response: Row) -> None:
        script = self._script
        n_trials, n_practice = len(script.trials), len(script.practice)
        answered, self._unsaved = self._screen, True
        self._screen = self._screens.send(answered.in_full(response))
        # The table goes first. After a crash between the two writes it is ahead of the log by a
        # trial whose outcome nobody saw, and the repeat of that trial replaces it.
        if len(script.trials) > n_trials:
            write_trials(self.files, script.task, script.trials)
        if len(script.practice) > n_practice:
            write_durably(self.files.practice, table_text(script.practice))
        self.last_response = self._log(answered.kind, values=response)
        self._step += 1
        self._unsaved = False

    def _log(self, screen: str, **event: object) -> datetime:
        now = datetime.now(UTC)
        time = now.isoformat(timespec="milliseconds")
        entry = {"step": self._step, "screen": screen, "time": time} | event
        append_line(self.files.responses, json.dumps(entry))
        return now

    def _restore(self) -> None:
        try:
            plan = json.loads(self.files.plan.read_bytes())
            task = get_task(plan["task"])
            settings = completed(plan["settings"], self._study_settings)
            script = SCRIPTS[task.name](task, settings, plan)
            screens = script.screens()
            screen, step, last = next(screens), 0, None
            for entry in map(json.loads, recover_lines(self.files.responses)):
                if (entry["step"], entry["screen"]) != (step, screen.kind):
                    raise ValueError(f"response {step + 1} does not follow from those before it")
                if entry.get("assisted"):
                    script.assist()
                else:
                    screen, step = screens.send(screen.in_full(entry["values"])), step + 1
                    last = datetime.fromisoformat(entry["time"])
        except (ValueError, KeyError, TypeError, StopIteration) as error:
            raise InputError(
                f"{self.files.plan.parent} has been changed ({error}), so this session cannot go "
                "on. Restore that folder from a backup, or continue under a new label."
            ) from error
        self._script, self._screens, self._screen = script, screens, screen
        self._step, self.last_response, self._unsaved = step, last, False
