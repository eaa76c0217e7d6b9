"""What compiled kernels and checkpoints share on disk."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

import jax
import numpy as np


def _code_version() -> str:
    package = Path(__file__).parents[2]
    # This layer and those below it, which are all that it may import.
    layers = ("inference", "paradigms", "models", "study", "options")
    patterns = [*(f"{layer}/**/*.py" for layer in layers), "*.py"]
    sources = sorted(source for pattern in patterns for source in package.glob(pattern))
    versions = repr((jax.__version__, jax.lib.__version__, np.__version__)).encode()
    return hashlib.sha256(
        b"".join(source.read_bytes() for source in sources) + versions
    ).hexdigest()


CODE_VERSION = _code_version()
"""Changes with the engine or its libraries. Taken on import: an upgrade may replace the files."""


def write_whole(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    """The file appears complete or not at all, also if the process is killed."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
        write(file)
    Path(file.name).replace(path)
