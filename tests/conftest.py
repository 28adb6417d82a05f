import os
from pathlib import Path

import pytest

from program import Cronwright
from servers import Postgres


@pytest.fixture
def cronwright(tmp_path):
    """The program, in an empty folder and with an SQLite store that does not exist yet."""
    program = Cronwright(tmp_path)
    yield program
    program.close()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def on_each_store(request, tmp_path):
    """The same, once on each kind of store."""
    shared = request.param == "postgres"
    program = Cronwright(tmp_path, shared and request.getfixturevalue("postgres").new_database())
    yield program
    program.close()


@pytest.fixture
def corpus():
    """Other people's sample files, which are not part of the repository."""
    if "CRONWRIGHT_CORPUS" not in os.environ:
        pytest.skip("CRONWRIGHT_CORPUS is not set")
    return Path(os.environ["CRONWRIGHT_CORPUS"])
