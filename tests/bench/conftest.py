from tests.environment.conftest import lender, loans  # noqa: F401
