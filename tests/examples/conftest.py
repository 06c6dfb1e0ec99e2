from tests.chat.conftest import browser, new_page, page  # noqa: F401
