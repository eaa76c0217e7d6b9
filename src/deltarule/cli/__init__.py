"""The `deltarule` command: a thin shell over the Python calls."""

import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from deltarule.errors import InputError
lazy from deltarule.cli.app import app as commands_app

USER_ERROR = 2
INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports and figures make many objects and little garbage. Python's default costs them a tenth."""


def execute(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    logger, handler = logging.getLogger("deltarule"), logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    try:
        commands_app(list(arguments), prog_name="deltarule")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except InputError as error:
        print(error, file=sys.stderr)
        return USER_ERROR
    except OSError as error:  # a full disk or a forbidden file, which no traceback would explain
        print(error, file=sys.stderr)
        return 1
    finally:
        logger.removeHandler(handler)
    return 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = execute(sys.argv[1:])
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    sys.stderr.flush()
    # Every file is closed by now. Tearing down JAX and pandas would add a tenth to a fit's time,
    # and after Ctrl-C would wait for the batches that are still running.
    os._exit(status)
