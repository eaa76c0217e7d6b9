import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from browsers import browser, page, running_browsers  # noqa: F401
from hypothesis import settings

from deltarule.startup import CACHE_VARIABLE, tune_process

if CACHE_VARIABLE not in os.environ:  # xdist's workers inherit it, and so share one cache
    os.environ[CACHE_VARIABLE] = tempfile.mkdtemp(prefix="deltarule-tests-")
    atexit.register(shutil.rmtree, os.environ[CACHE_VARIABLE], ignore_errors=True)
tune_process()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"real_data", "browser"} & set(getattr(item, "fixturenames", ())):
            item.add_marker("slow")
    # Or one worker would still be at the longest test when the others have finished.
    items.sort(key=lambda item: item.name != "test_the_whole_replication")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds clones of the papers' data: bruckner2020, habicht2022 and so on."""
    if "DELTARULE_DATA" not in os.environ:
        pytest.skip("set DELTARULE_DATA to a folder with the papers' data to run this test")
    return Path(os.environ["DELTARULE_DATA"]).resolve()
