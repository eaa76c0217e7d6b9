"""The running command, over HTTP on loopback."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from experiment.lab import QUICK, Server, answer, trials_of

from deltarule.errors import InputError
from deltarule.experiment import run


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    (home / "quick.toml").write_text(QUICK)
    server = Server("helicopter", home / "study", "--settings", home / "quick.toml")
    yield server
    server.kill()


def reach_first_trial(client):
    screen = client.post("api/open", json={}).json()["screen"]
    while screen["kind"] != "aim":
        screen = client.post("api/respond", json={"step": screen["step"], "values": {}}).json()
    return screen


@pytest.mark.slow
def test_thirty_people_at_once_lose_nothing_though_the_server_is_killed(serve, folder):
    server = serve()
    under_way = threading.Event()

    def take_part(number):
        placed = []
        with server.client(server.enrol(f"p{number}")) as client:
            screen = client.post("api/open", json={}).json()["screen"]
            together.wait()
            while screen["kind"] != "end":
                values = answer(screen)
                if screen["kind"] == "aim" and "Round" in screen["heading"]:
                    values["prediction"] = number * 9 + len(placed)
                    placed.append(values["prediction"])
                    if len(placed) == 6:
                        under_way.set()
                screen = insist(client, {"step": screen["step"], "values": values})
        return placed

    def insist(client, body):
        for _ in range(600):
            try:
                return client.post("api/respond", json=body).raise_for_status().json()
            except httpx.TransportError:
                retries.append(body["step"])
                time.sleep(0.2)
        raise TimeoutError

    together, retries = threading.Barrier(30, timeout=120), []
    with ThreadPoolExecutor(30) as people:
        results = people.map(take_part, range(30))
        assert under_way.wait(240)
        server.kill()
        server.start()
        for number, placed in enumerate(results):
            data = trials_of(folder, f"p{number}")
            assert data["prediction"].tolist() == placed
            assert data["trial"].tolist() == [*range(1, 13)] * 2
    assert len(retries) >= 30
    assert len((folder / "participants.tsv").read_text().splitlines()) == 31


def test_a_secret_serves_one_participant_and_nothing_else(server):
    own, other = server.enrol("own"), server.enrol("other")
    signature = own.partition(".")[2]
    for secret in ("x", "own", "own.", f"other.{signature}", f".{signature}", server.secret):
        with server.client(secret) as client:
            assert client.post("api/open", json={}).status_code == 403
            assert client.post("api/respond", json={"step": 0, "values": {}}).status_code == 403
    with server.client(own) as client:
        assert client.post("api/enrol", json={"participant": "x", "group": ""}).status_code == 403
        reach_first_trial(client)
    with server.client(other) as client:
        assert client.post("api/open", json={}).json()["screen"]["step"] == 0


def test_no_recorded_data_are_served(server):
    server.enrol("kept")
    with server.client(server.secret) as client:
        assert "default-src 'self'" in client.get("").headers["Content-Security-Policy"]
        paths = [path.relative_to(server.folder).as_posix() for path in server.folder.rglob("*")]
        assert "sourcedata/sub-kept/ses-1/plan.json" in paths
        for path in [*paths, "%2e%2e/settings.toml"]:
            assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    ("label", "group"),
    [(label, "") for label in ("../x", "a/b", "a\\b", "a.b", "a_b", "", "é", "a\0", "x" * 65)]
    + [("fine", group) for group in ("=1+1", "a\tb", "all", "n/a")],
)
def test_unsafe_labels_are_refused(server, label, group):
    before = set(server.folder.parent.rglob("*"))
    with server.client(server.secret) as client:
        reply = client.post("api/enrol", json={"participant": label, "group": group})
    assert (reply.status_code, "cannot be a" in reply.text) == (400, True)
    assert set(server.folder.parent.rglob("*")) == before


def test_malformed_and_oversized_requests_change_nothing(server):
    with server.client(server.enrol("clumsy")) as client:
        screen = reach_first_trial(client)
        step, good = screen["step"], answer(screen)
        values = [good | {"prediction": bad} for bad in (-1, 301, 1.5, "1", None, True, [1])]
        values += [{}, good | {"outcome": 3}, good | {"response_time": -1}, []]
        bodies = [{"step": step, "values": each} for each in values]
        for body in [*bodies, {"step": str(step), "values": good}, {"step": step}, []]:
            assert client.post("api/respond", json=body).status_code == 400, body
        sound = client.build_request("POST", "", json={"step": step, "values": good}).content
        for content in (b"", b"{", b"\xff", b"[" * 1000, sound.replace(b"1.25", b"NaN")):
            assert client.post("api/respond", content=content).status_code == 400, content
        for content in (sound + b" " * 2000, iter([sound, b" " * 2000])):
            assert client.post("api/respond", content=content).status_code == 413
        assert client.post("api/open", json={}).json()["screen"] == screen


def test_the_server_is_on_loopback(server):
    assert server.address.startswith("http://127.0.0.1:")


def test_a_folder_or_port_that_is_in_use_is_refused(server, tmp_path):
    (tmp_path / "thesis.txt").touch()
    for task, out, port, message in [
        ("helicopter", server.folder, 0, "Another `deltarule run`"),
        ("effort", server.folder, 0, "holds a study of the helicopter task"),
        ("effort", tmp_path, 0, "did not write"),
        ("effort", tmp_path / "thesis.txt", 0, "another --out"),
        ("effort", tmp_path / "new", server.port, "another --port"),
    ]:
        with pytest.raises(InputError, match=message):
            run(task, out, port=port)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.slow
def test_a_restart_keeps_the_links_settings_and_schedule(serve, folder, tmp_path):
    (tmp_path / "plan.csv").write_text("points,effort_threshold\n1,50\n7,60\n")
    server = serve("effort", "--participant", "01", "--schedule", tmp_path / "plan.csv")
    first = server.output
    assert f"Participant 01 (not begun): {server.address}#01." in first
    server.process.send_signal(signal.SIGINT)
    server.process.communicate(timeout=60)
    assert server.process.returncode == 0
    server.start()
    assert server.output == first
    with server.client(server.enrol("02")) as client:
        opening = client.post("api/open", json={}).json()
        assert opening["setup"]["press_seconds"] == 0.6
        screen = opening["screen"]
        while screen["kind"] != "end":
            body = {"step": screen["step"], "values": answer(screen)}
            screen = client.post("api/respond", json=body).json()
    assert trials_of(folder, "02")["points"].tolist() == [1, 7]
