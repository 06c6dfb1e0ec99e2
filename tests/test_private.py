import os

import pytest

from mea.private import open_private, private_folder, write_private

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")


def mode(path):
    return path.stat().st_mode & 0o777


def test_new_files_and_folders_are_the_owners_alone(tmp_path):
    folder = private_folder(tmp_path / "runs" / "first")
    write_private(file := folder / "rows.txt", "Zoë")
    assert (mode(folder), mode(file), file.read_bytes()) == (0o700, 0o600, "Zoë".encode())


def test_a_file_that_others_could_read_becomes_private_and_keeps_its_content(tmp_path):
    (file := tmp_path / "rows.txt").write_text("one ")
    file.chmod(0o644)
    with open_private(file, "a", encoding="utf-8") as opened:
        opened.write("two")
    assert (mode(file), file.read_text()) == (0o600, "one two")
