import pytest
from experiment.lab import QUICK, Server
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


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """A server that is started once for its task and settings."""
    servers = {}

    def shared_server(task, settings=QUICK):
        if (task, settings) not in servers:
            path = tmp_path_factory.mktemp("lab") / "settings.toml"
            path.write_text(settings, encoding="utf-8")
            servers[task, settings] = Server(task, path.with_name("study"), "--settings", path)
        return servers[task, settings]

    yield shared_server
    for server in servers.values():
        server.kill()


@pytest.fixture
def join(page, shared_server):
    """Gives the `Player` of a new participant on a shared server."""

    def join(task, until=None, settings=QUICK, **options):
        server = shared_server(task, settings)
        return Player(page, server, f"p{len(server.people())}", until, **options)

    return join
