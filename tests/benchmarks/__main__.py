"""Print rulec beside its peers: python -m tests.benchmarks FOLDER [SUITE...]

A suite is a module bench_<name>.py here, with a function `run(folder)`.
"""

import argparse
from importlib import import_module
from pathlib import Path

suites = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
parser.add_argument("folder", type=Path, help="holds data/ and peers/; see docs/benchmarks.md")
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; all by default")
arguments = parser.parse_args()
if unknown := set(arguments.suites) - set(suites):
    parser.error(f"no suite is named {min(unknown)}; choose from {', '.join(suites)}")
for suite in arguments.suites or suites:
    import_module(f"tests.benchmarks.bench_{suite}").run(arguments.folder)
