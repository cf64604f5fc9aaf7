import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rulec.cli.main import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command):
    assert f"Usage: rulec {command}" in run(command, "--help").stdout


def test_a_misspelt_command(run):
    done = run("lern")
    assert (done.exit_code, "did you mean 'learn'" in done.stderr) == (2, True)


STALLED_WRITE = """
import sys, time
from pathlib import Path
from rulec.cli.main import main

def stall(path, content):
    print("writing", flush=True)
    # Python would not see a signal that came just before one long sleep until that had ended.
    for _ in range(6000):
        time.sleep(0.01)

Path.write_bytes = stall
main(sys.argv[1:])
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(examples, tmp_path, stop):
    output = tmp_path / "out.sql"
    output.write_text("precious")
    arguments = ["compile", examples / "policy.rules", "--to", "sql", "-o", output]
    with subprocess.Popen(
        [sys.executable, "-c", STALLED_WRITE, *arguments],
        stdout=subprocess.PIPE,
        # A test run that was started in the background ignores SIGINT, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"writing\n"
        process.send_signal(stop)
        assert process.wait(30) != 0
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(output, "precious")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_disk_gets_one_line(examples):
    command = [sys.executable, "-E", "-m", "rulec", "show", examples / "policy.rules"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: [Errno 28] No space left on device\n")
