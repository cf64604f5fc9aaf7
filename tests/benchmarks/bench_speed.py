"""Speed through every interface: each part's detail, then one table of figures and targets.

RULEC_SPEED_PARTS picks some of the parts, with commas between.
"""

import logging
import os

from tests.benchmarks.harness import print_table
from tests.benchmarks.speed import commands, learning, rule_growth, scoring
from tests.benchmarks.speed.targets import Figure


def growth_by_rules(_):
    for work, ratio in rule_growth.measure().items():
        yield Figure(f"{work}, 10,000 rules", "× the time of 1,000, at worst", ratio, most=15)


PARTS = {
    "peers": learning.beside_peers,
    "threads": learning.two_threads,
    "memory": learning.memory,
    "rows": learning.growth_by_rows,
    "commands": commands.figures,
    "predict": scoring.figures,
    "rules": growth_by_rules,
}


def run(folder):
    logging.getLogger("rulec").setLevel(logging.ERROR)
    parts = os.environ.get("RULEC_SPEED_PARTS", ",".join(PARTS)).split(",")
    figures = [figure for part in parts for figure in PARTS[part](folder)]
    header = ["work", "measure", "rulec", "target", ""]
    print_table("Speed through every interface", header, map(Figure.row, figures))
