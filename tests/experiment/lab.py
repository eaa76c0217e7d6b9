"""A lab in miniature: the real command as a server, and scripted participants."""

import re
import subprocess
import threading
from functools import cache

import httpx
import pandas as pd
import uvicorn
from command import COMMAND

from deltarule.experiment import serving
from deltarule.experiment.bids import FIRST_SESSION, Files
from deltarule.experiment.server import HEADERS, build_app
from deltarule.experiment.session import Session
from deltarule.experiment.settings import load_settings

QUICK = """
[helicopter]
blocks = 2
trials_per_block = 12
visible_practice_trials = 4
practice_criterion = 2
hidden_practice_trials = 2
catch_rate = 0.3
fall_seconds = 0
outcome_seconds = 0
pause_seconds = 0

[effort]
trials_per_block = 4
practice_trials = 1
maximum_rounds = 2
minimum_presses = 3
ready_seconds = 0
press_seconds = 0.6
outcome_seconds = 0
pause_seconds = 0
"""

_defaults = cache(load_settings)


class Lab:
    """What can be asked of a server with an `address`, a `secret`, a `task` and a `folder`."""

    def client(self, secret):
        headers = {"Authorization": f"Bearer {secret}"}
        # Plain HTTP: loading certificates would be most of the cost.
        return httpx.Client(
            base_url=self.address, headers=headers, timeout=60, trust_env=False, verify=False
        )

    def screen_of(self, label):
        """From the record, since to ask the server would be to open a second tab."""
        files = Files(self.folder, self.task, label, FIRST_SESSION)
        return Session(files, _defaults(self.task)).opening()["screen"]

    def people(self):
        """The rows of the experimenter's page, by label."""
        with self.client(self.secret) as client:
            rows = client.post("api/overview", json={}).raise_for_status().json()["people"]
        return {row["label"]: row for row in rows}

    def link(self, label, until=None):
        """A new participant's link. With `until`, a script has played up to that screen."""
        secret = self.enrol(label)
        if until:
            with self.client(secret) as client:
                play(Remote(client), until)
                client.post("api/stay", json={"in_sight": False}).raise_for_status()
        return f"{self.address}#{secret}"

    def enrol(self, label, group=""):
        with self.client(self.secret) as client:
            reply = client.post("api/enrol", json={"participant": label, "group": group})
        return reply.raise_for_status().json()["secret"]


class Server(Lab):
    """`deltarule run` in a process of its own."""

    def __init__(self, task, folder, *options):
        self.task, self.folder, self.port = task, folder, 0
        self.start(*options)

    def start(self, *options):
        arguments = ["run", self.task, "--out", self.folder, "--port", self.port, *options]
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True
        )
        self.output = ""
        while "Ctrl-C" not in self.output:
            line = self.process.stdout.readline()
            assert line, "the server did not start"
            self.output += line
        self.address, port, self.secret = re.search(
            r"(http://.+:(\d+)/)experimenter.html#(\S+)", self.output
        ).groups()
        self.port = int(port)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Served(Lab):
    """A roster's server in a thread, which costs nothing to start. It listens on loopback, and
    believes that other devices reach it at `addresses`."""

    def __init__(self, roster, addresses=()):
        self.task, self.folder, self.secret = roster.task.name, roster.root, roster.secret()
        app = build_app(roster, addresses)
        self.server = uvicorn.Server(
            uvicorn.Config(app, headers=HEADERS, log_config=None, ws="none", lifespan="off")
        )
        listener = serving._listen("127.0.0.1", 0)
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        self.thread = threading.Thread(target=self.server.run, args=([listener],))
        self.thread.start()

    def kill(self):
        self.server.should_exit = True
        self.thread.join()


class Remote:
    """A `Session` on a server."""

    def __init__(self, client):
        self.client = client

    def opening(self):
        return self.client.post("api/open", json={}).raise_for_status().json()

    def respond(self, step, values):
        body = {"step": step, "values": values}
        return self.client.post("api/respond", json=body).raise_for_status().json()


def trials_of(folder, label):
    (path,) = folder.glob(f"sub-{label}/**/*_beh.tsv")
    return pd.read_csv(path, sep="\t")


def target(screen, learning_rate=0.5):
    """Where a delta-rule learner puts the bucket. In the first practice it obeys."""
    if not screen["cloudy"]:
        return round(screen["helicopter"])
    prediction, outcome = screen["error"] or (screen["bucket"], screen["bucket"])
    return round(prediction + learning_rate * (outcome - prediction))


def answer(screen):
    """A response to any screen."""
    flags = {"touch": 0, "interrupted": 0}
    match screen["kind"]:
        case "aim":
            times = {"response_time": 1.25, "first_move_time": None}
            return {"prediction": target(screen)} | times | flags
        case "rate":
            return {"rating": screen["step"] * 7 % 101, "response_time": 2.5} | flags
        case "press":
            return (
                {"presses": 40 - screen["step"] % 17, "first_press_time": 0.2}
                | flags
                | {"repeated": 0}
            )
    return {}


def at(kind, heading="Round 1 of 2", progress=0):
    """A condition for `play`: the screen of this kind, so far into this block."""
    wanted = {"kind": kind, "heading": heading, "progress": progress}
    return lambda screen: wanted.items() <= screen.items()


def play(session, until=lambda screen: False, respond=answer):
    """Play a `Session` to its end, or up to a screen. Returns every screen that was shown."""
    screens = [session.opening()["screen"]]
    while screens[-1]["kind"] != "end" and not until(screens[-1]):
        screens.append(session.respond(screens[-1]["step"], respond(screens[-1])))
    return screens
