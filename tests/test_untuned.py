"""The other tests run in a tuned process. A notebook's is not one."""

import os
import subprocess
import sys

import numpy as np

import deltarule as dr

SCRIPT = """
import os
before = dict(os.environ)
import deltarule as dr
dr.fit("study", "fixed-rate").save("fit")
import jax
assert not jax.config.jax_enable_x64
assert not {"XLA_FLAGS", "DELTARULE_CACHE", "OPENBLAS_NUM_THREADS"} & {*os.environ} - {*before}
"""


def test_a_fit_without_tune_process_is_the_same_and_changes_no_setting(tmp_path):
    study = dr.simulate(model="fixed-rate", participants=3, trials=100).save(tmp_path / "study")
    tuned = ("XLA_FLAGS", "DELTARULE_CACHE", "OPENBLAS_NUM_THREADS")
    environment = {name: value for name, value in os.environ.items() if name not in tuned}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "cache"))
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, check=True)
    found, expected = dr.load(tmp_path / "fit"), dr.fit(study, "fixed-rate")
    np.testing.assert_allclose(found.fits["log_posterior"], expected.fits["log_posterior"])
    compiled = set(tmp_path.glob("cache/**/deltarule/*"))
    assert sys.platform == "win32" or compiled

    command = [sys.executable, "-m", "deltarule", "fit", "study", "--model", "fixed-rate"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert set(tmp_path.glob("cache/**/deltarule/*")) == compiled
