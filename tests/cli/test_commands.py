import json
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from command import COMMAND

import deltarule as dr
from deltarule.cli import execute

FIT = "fit study --model fixed-rate"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run("simulate --model fixed-rate --participants 4 --trials 100 --out study") == 0
    capsys.readouterr()


def run(line):
    return execute(line.split())


def imported_by(line):
    code = (
        "import sys; from deltarule.cli import execute; execute(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *line.split()], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_a_command_writes_what_its_python_call_gives(capsys):
    choices = "--fix update_noise=0.1 --free lapse --bound motor_noise=1:9 --prior lapse=0:0.1"
    assert run(f"{FIT} {choices} --exclude sim002 --starts 3 --seed 5") == 0
    expected = dr.fit(
        "study",
        "fixed-rate",
        fix={"update_noise": 0.1},
        free=["lapse"],
        bound={"motor_noise": (1, 9)},
        prior={"lapse": (0, 0.1)},
        exclude=["sim002"],
        starts=3,
        seed=5,
    )
    assert list(dr.load("results").parameters["estimate"]) == list(expected.parameters["estimate"])
    printed = capsys.readouterr().out
    assert "3 of 3 fitted" in printed
    assert f"Fitted on: {expected.run['device']}" in printed
    assert sorted(path.name for path in Path().iterdir()) == ["results", "study"]


def test_quiet_prints_nothing(capsys):
    assert run(f"{FIT} --quiet") == 0
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("line", "table"),
    [
        ("describe study --parametric", "measures"),
        ("check study --model fixed-rate --set learning_rate=0 --repeats 3", "checks"),
        ("recover study --model fixed-rate --recovery 5", "recovery"),
        (
            "power --model fixed-rate --effect learning_rate=.3:.6 --participants 3,4 --studies 2",
            "power",
        ),
    ],
)
def test_each_command_writes_its_table_and_a_report(line, table, capsys):
    assert run(line) == 0
    assert len(dr.load("results").tables[table])
    assert f"Report: {Path('results/report.html')}" in capsys.readouterr().out


def test_models_are_listed_and_checked(capsys):
    assert run("models") == 0
    listed, printed = dr.list_models(), capsys.readouterr().out
    assert all(name in printed for name in [*listed["model"], *listed["parameter"]])
    assert run("check-model fixed-rate") == 0


def test_models_are_listed_for_a_paradigm(capsys):
    assert run("models --paradigm probability") == 0
    printed = capsys.readouterr().out.split()
    assert {"hgf3+perseveration", "fixed-rate", "tonic_volatility"} <= set(printed)
    assert {"bayes", "q1", "hgf3+softmax", "inverse_temperature"}.isdisjoint(printed)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nowhere --model bayes", "nowhere"),
        ("models --paradigm probabilty", "Did you mean 'probability'"),
        ("fit study --model bays", "Did you mean 'bayes'"),
        (f"{FIT} --fix hazard_rate=0.1", "Unknown parameter 'hazard_rate'"),
        (f"{FIT} --fix learning_rate", "like --fix hazard_rate=0.1"),
        (f"{FIT} --fix learning_rate=nan", "Cannot read --fix"),
        (f"{FIT} --fix lapse=0 --fix lapse=0.1", "given twice"),
        (f"{FIT} --bound learning_rate=1:0", "rise"),
        (f"{FIT} --starts 0", "starts"),
        (f"{FIT} --scale 0 100", "outside the scale"),
        (f"{FIT} --out study --overwrite", "this run's input"),
        ("simulate --out study", "--overwrite"),
        ("demo --out study", "--overwrite"),
        ("power --effect learning_rate=0.3", "like --effect"),
        ("power --effect hazard_rate=0.3:0.4 --participants many", "like --participants 20,40"),
        ("power --effect hazard_rate=0.3:0.4 --pilot study", "holds no fits"),
    ],
)
def test_a_mistake_gives_status_2_one_message_and_no_folder(line, message, capsys):
    assert run(line) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert [path.name for path in Path().iterdir()] == ["study"]


@pytest.mark.parametrize("command", ["fit", "analyze", "check", "recover"])
def test_a_run_that_fits_nobody_fails_and_says_why(command, capsys):
    trials = dr.load("study").data.query("participant <= 'sim002'")
    short = trials.query("participant == 'sim001'")[:3]
    still = trials.query("participant == 'sim002'").assign(prediction=150)
    pd.concat([short, still]).to_csv("study/few.csv", index=False)
    assert run(f"{command} study/few.csv --model fixed-rate --scale 0 300 --resolution 1") == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert "sim001 (too few trials: 2 scored, 4 needed) and sim002 (never moved)" in message
    assert [path.name for path in Path().iterdir()] == ["study"]


def test_the_demo_replaces_its_own_results(monkeypatch):
    record = Path("study/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"demo": True}))
    monkeypatch.setattr(dr, "demo", lambda **run: dr.simulate(model="fixed-rate", trials=100))
    assert run("demo --out study") == 0
    assert dr.load("study").run["n_participants"] == 30


def test_a_stopped_run_goes_on_from_its_finished_fits(monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(dr.Results, "save", stop)
        assert run(FIT) == 130
    assert "The same command goes on" in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setattr("deltarule.inference.individual.explore", None)  # nothing is fitted again
        assert run(FIT) == 0
    assert run(f"{FIT} --out uninterrupted") == 0
    assert sorted(path.name for path in Path().iterdir()) == ["results", "study", "uninterrupted"]
    for file in Path("results").iterdir():
        assert file.read_bytes() == Path("uninterrupted", file.name).read_bytes()


def test_help_and_fit_import_only_what_they_need():
    assert not imported_by("analyze --help") & {"jax", "pandas", "numpy"}
    heavy = {"scipy", "statsmodels", "matplotlib", "jinja2", "rich"}
    assert not imported_by(FIT) & heavy
    assert Path("results/trials.tsv").exists()


@pytest.mark.slow
def test_an_analysis_can_start_fitting_before_the_slowest_imports():
    code = "import sys, deltarule.workflow.analyze; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"scipy.stats", "statsmodels", "matplotlib", "jinja2"}


def test_every_exported_name_exists():
    assert all(callable(getattr(dr, name)) for name in dr.__all__)
    assert set(dr.__all__) <= set(dir(dr))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_leaves_no_results_and_no_traceback():
    command = [*COMMAND, "analyze", "study", "--model", "fixed-rate", "--recovery", "20000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Recovering"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert {path.name for path in Path().iterdir()} <= {"study", ".results.checkpoint"}
