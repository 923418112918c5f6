import pytest


@pytest.fixture(scope="session")
def _renode():
    from support.referee import Referee

    with Referee() as board:
        board.latency = True  # waits until Renode is up
        yield board


@pytest.fixture
def board(_renode):
    """The one Renode of this test process, seeded with 1. Load an ELF into it, which resets it."""
    _renode.reseed(1)
    _renode.latency = True
    yield _renode
    _renode.pause()
    _renode._strict = False


@pytest.fixture
def referee(board):
    """The same, for direct calls: the Secure Element answers at once."""
    board.latency = False
    return board


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """The ELF of support/probe.c, at a path that needs quoting."""
    from support.probe import compile_probe

    return compile_probe(tmp_path_factory.mktemp("prøbe firmware"))


@pytest.fixture(scope="session")
def mishaps(tmp_path_factory):
    """The ELF of support/mishaps.c."""
    from support.mishaps import compile_mishaps

    return compile_mishaps(tmp_path_factory.mktemp("mishaps"))
