import os

import pytest

from cutline.errors import InputError
from cutline.render.output import atomic

posix_only = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX files.")


def write(path, then=None):
    with atomic(path) as file:
        file.write(b"new")
        if then:
            raise then


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(error):
        write(path, then=error)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_errors_name_the_file_and_the_remedy(tmp_path):
    with pytest.raises(InputError, match=r"out\.csv.*Create its folder"):
        write(tmp_path / "absent" / "out.csv")
    with pytest.raises(InputError, match="Cannot write"):
        write(tmp_path)


@posix_only
def test_permissions_are_those_of_an_ordinary_write(tmp_path):
    path, ordinary = tmp_path / "out", tmp_path / "ordinary"
    ordinary.touch()
    write(path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o600)
    write(path)
    assert path.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_link_is_followed(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert target.read_bytes() == b"new"


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()
