import pytest

from tests import known
from tests.tiny import tiny_model


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("tiny"), attention_dropout=0.5)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    known.loans(80).to_csv(file := tmp_path_factory.mktemp("data") / "loans.csv", index=False)
    return file
