import pytest
from experiment.lab import QUICK, Served, Server
from experiment.player import Player

from deltarule.experiment.bids import describe_dataset
from deltarule.experiment.roster import Roster
from deltarule.experiment.settings import load_settings
from deltarule.paradigms import get_task


@pytest.fixture
def quick(tmp_path):
    """A settings file that shortens every task."""
    path = tmp_path / "quick.toml"
    path.write_text(QUICK)
    return path


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def open_roster(folder, quick):
    """Opens the study without a server. Opening it again is a restart."""

    def open_roster(task="helicopter", changes=None, **options):
        settings = load_settings(task, quick) | (changes or {})
        describe_dataset(folder, get_task(task))
        return Roster(folder, get_task(task), settings, b"key", **options)

    return open_roster


@pytest.fixture
def serve(folder, quick):
    servers = []

    def serve(task="helicopter", *options):
        servers.append(Server(task, folder, "--settings", quick, *options))
        return servers[-1]

    yield serve
    for server in servers:
        server.kill()


@pytest.fixture
def served(open_roster):
    servers = []

    def served(task, addresses=(), **changes):
        servers.append(Served(open_roster(task, changes), addresses))
        return servers[-1]

    yield served
    for server in servers:
        server.kill()


@pytest.fixture
def join(served, page):
    """Gives the `Player` of a new participant."""

    def join(task, until=None, changes=None, **options):
        return Player(page, served(task, **changes or {}), "01", until, **options)

    return join
