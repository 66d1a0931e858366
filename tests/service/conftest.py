import socket
from contextlib import ExitStack

import pytest
from infrastructure import Postgres
from processes import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `q3dist serve` with default settings, for all the tests that leave it as it was."""
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture
def serve(tmp_path_factory):
    """Starts a `q3dist serve` with the given settings, and stops it after the test."""
    with ExitStack() as stack:

        def start(**settings):
            return stack.enter_context(Server(tmp_path_factory.mktemp("server"), **settings))

        yield start


@pytest.fixture(scope="session")
def postgres():
    started = Postgres()
    yield started
    started.stop()


@pytest.fixture
def closed_port():
    """A port of loopback that refuses connections, and that nothing else can take."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
