from pathlib import Path

import pytest

from queues.watching.tree import Tree


@pytest.fixture
def changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs/inner").mkdir(parents=True)
    for name in ("a", "docs/b", "docs/inner/c"):
        Path(name).write_text(name)
    tree = Tree(tmp_path, lambda path: path.suffix != ".swp")
    assert len(tree.changes([tmp_path])) == 3

    def at(*names):
        found = tree.changes(tmp_path / name for name in names)
        return [" ".join(filter(None, change)).replace(f"{tmp_path}/", "") for change in found]

    return at


def test_a_renamed_folder_moves_each_of_its_files(changes):
    Path("docs").rename("papers")
    assert changes("docs", "papers") == ["docs/b move papers/b", "docs/inner/c move papers/inner/c"]
    Path("papers/inner/c").unlink()
    Path("papers/inner").rmdir()
    assert changes("papers/inner") == ["papers/inner/c delete"]


def test_saving_through_a_temporary_file_is_a_change_to_the_real_one(changes):
    Path("a.new").write_text("edited")
    assert changes("a.new") == ["a.new index"]
    Path("a.new").replace("a")
    assert changes("a", "a.new") == ["a.new delete", "a index"]


def test_a_new_file_after_a_deleted_one_is_no_move(changes):
    Path("a").unlink()
    Path("z").write_text("something else")
    assert changes("a", "z") == ["a delete", "z index"]


def test_untouched_files_scratch_files_and_links_are_no_change(changes):
    Path("a.swp").touch()
    Path("loop").symlink_to(".")
    assert changes(".") == []
