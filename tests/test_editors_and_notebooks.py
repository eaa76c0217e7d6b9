"""What an editor and a real notebook make of the calls."""

import inspect

import editor_stub
import jedi
import nbclient
import nbformat
import pandas as pd
import pytest

import deltarule as dr
from deltarule import calls
from deltarule.analysis.group_tests import run_tests
from deltarule.analysis.measures import compute_measures
from deltarule.analysis.regression import regress
from deltarule.options import checked, declared, group_of


def test_the_editors_stub_is_up_to_date():
    assert editor_stub.STUB.read_text(encoding="utf-8") == editor_stub.stub(), editor_stub.__doc__


@pytest.mark.parametrize("name", calls.__all__)
def test_the_signatures_defaults_are_the_real_ones(name):
    group, parameters = group_of(getattr(dr, name)), inspect.signature(getattr(dr, name)).parameters
    needed = {"effect": {"a": (0, 1)}} if name == "power" else {}
    shown = {option: parameters[option].default for option in declared(group)}
    assert checked(group, shown | needed) == checked(group, needed)


@pytest.mark.slow
def test_an_editor_completes_and_explains_every_option(tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    project = jedi.Project(editor_stub.STUB.parents[1])
    for name in calls.__all__:
        code = f"import deltarule as dr\ndr.{name}("
        script = jedi.Script(code, project=project, environment=jedi.InterpreterEnvironment())
        offered = {each.name for each in script.complete()}
        explained = script.get_signatures()[0].docstring()
        for option, about in declared(group_of(getattr(dr, name))).items():
            assert f"{option}=" in offered
            assert f"{option}: {about.python_line}" in explained


def test_results_stand_for_their_study():
    results = dr.simulate("helicopter", "fixed-rate", participants=2, trials=40)
    assert dr.read(results).digest() == results.study.digest()
    assert dr.read(results, exclude="sim001").data["participant"].unique().tolist() == ["sim002"]
    for call in (
        compute_measures,
        lambda study: regress(study, "update", ["prediction_error"]),
        lambda study: run_tests(compute_measures(study), study=study, family="measures"),
    ):
        pd.testing.assert_frame_equal(call(results), call(results.study))
    assert len(dr.read(results.data.assign(study="pilot", run=1), scale=(0, 300)).data) == 80
    with pytest.raises(dr.InputError, match="power hold no trials"):
        dr.read(dr.Results({}, {"command": "power"}))


CELLS = [
    "import deltarule as dr, matplotlib\nsettings = dict(matplotlib.rcParams.copy().items())",
    "study = dr.simulate('helicopter', 'fixed-rate', participants=4, trials=40)",
    "fit = dr.fit(study, 'fixed-rate', progress=False)",
    "fit = dr.fit(study, 'fixed-rate')",
    "fit",
    "fit.plot('parameters')",
    "assert dict(matplotlib.rcParams.copy().items()) == settings",
    "import matplotlib.pyplot as plt\nplt.close(plt.figure())\nfit.plot_participant('sim002')",
]


@pytest.mark.slow
def test_a_notebook_shows_progress_findings_and_figures(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    updates = {}

    class Client(nbclient.NotebookClient):
        def process_message(self, msg, cell, cell_index):
            if msg["msg_type"] == "update_display_data":
                updates.setdefault(cell_index, []).append(msg["content"]["data"]["text/plain"])
            return super().process_message(msg, cell, cell_index)

    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    Client(notebook, startup_timeout=300).execute()
    assert list(updates) == [3]
    first, *_, last, cleared = updates[3]
    assert first.endswith("Fitting fixed-rate, 0 of 4")
    assert (last[-6:], cleared) == ("4 of 4", "")
    [findings], [before_pyplot], [after_pyplot] = (notebook.cells[i].outputs for i in (4, 5, 7))
    assert "fixed-rate was fitted to 4 participants" in findings.data["text/html"]
    assert "image/png" in before_pyplot.data
    assert "image/png" in after_pyplot.data
