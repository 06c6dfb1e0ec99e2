import pytest

from tests import known


@pytest.fixture(scope="session")
def lender():
    """Every fifth label is wrong, so that there are mistakes to ask about."""
    frame = known.loans()
    labels = known.declined(frame) ^ (frame.index % 5 == 0)
    return known.agent(data=frame.assign(label=labels), target="label")


@pytest.fixture(scope="session")
def loans(lender):
    return lender.dataset
