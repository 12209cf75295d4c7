import os
import signal
import subprocess
import sys

import pytest

from energy_repset.storage.atomic import writing, writing_all

WRITER = """
import sys
from energy_repset.storage.atomic import writing
with writing(sys.argv[1]) as draft:
    draft.write_text("half")
    print("writing", flush=True)
    sys.stdin.read()
"""


def write(path):
    with writing(path, overwrite=True) as draft:
        draft.write_text("whole")


@pytest.mark.skipif(sys.platform == "win32", reason="It has neither these signals nor the locks.")
@pytest.mark.parametrize(("ending", "left"), [("SIGTERM", 0), ("SIGKILL", 1)])
def test_a_draft_lasts_as_long_as_its_run(tmp_path, ending, left):
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        write(tmp_path / "mine")
        assert len(list(tmp_path.glob(".*/theirs"))) == 1
        run.send_signal(getattr(signal, ending))
        assert run.wait() != 0
    assert len(list(tmp_path.glob(".*"))) == left
    write(tmp_path / "mine")
    assert list(tmp_path.iterdir()) == [tmp_path / "mine"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_another_machines_draft_is_given_a_day(tmp_path):
    draft = tmp_path / ".energy-repset-draft-abc@another-machine"
    draft.mkdir()
    write(tmp_path / "mine")
    assert draft.exists()
    os.utime(draft, (0, 0))
    write(tmp_path / "mine")
    assert not draft.exists()


def test_a_stale_file_goes_only_on_request_and_on_success(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    write(old)
    with pytest.raises(FileExistsError), writing_all([new], False, [old]):
        pass
    with pytest.raises(ZeroDivisionError), writing_all([new], True, [old]):
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == [old]
    with writing_all([new], True, [old]) as (draft,):
        draft.touch()
    assert list(tmp_path.iterdir()) == [new]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such pipes.")
def test_only_a_file_is_ever_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(FileExistsError, match="name of a file"):
        write(pipe)
    assert pipe.is_fifo()
