"""One run of the learner on rows that stay in their engine."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rulec.data.arrays import to_arrow
from rulec.data.database import Database
from rulec.data.dialect import folded
from rulec.data.letter_case import list_spellings
from rulec.emit.sql.operands import Operand
from rulec.errors import RulecError
from rulec.learn.costs import cost_matrix
from rulec.learn.labels import class_output, tell_rows_left_out
from rulec.learn.levels import tree_by_levels
from rulec.learn.options import Method
from rulec.learn.problem import Problem
from rulec.learn.prune.stages import finished_model
from rulec.learn.request import Request
from rulec.learn.roles import Roles
from rulec.learn.suspects import most_values_of_a_copy, warn_if_copy
from rulec.learn.tree import Tree
from rulec.messages import progress
from rulec.model.decisions import Model
from rulec.model.sets import one_of
from rulec.model.types import Type, Value
from rulec.warehouse.budget import Budget
from rulec.warehouse.cached import cached_rows
from rulec.warehouse.counter import PRUNING, BudgetedCounter
from rulec.warehouse.disk_rows import DiskRows, histogram_entries
from rulec.warehouse.engine_rows import EngineRows
from rulec.warehouse.keyed import keyed_rows
from rulec.warehouse.keys import StoredColumns
from rulec.warehouse.labels import Labelled, labelled_rows
from rulec.warehouse.located import Located, table_changed
from rulec.warehouse.rows import Rows
from rulec.warehouse.spool import Spool
from rulec.warehouse.survey import SURVEYING, Coding, Survey
from rulec.warehouse.tallies import numbers


class Learned(NamedTuple):
    model: Model
    inputs: dict[str, Type]
    classes: dict[Value, int]
    ignored: dict[str, str]


def refuse_other_engines(database: Database) -> None:
    if not database.dialect.counting:
        raise RulecError(
            f"--in-database works on DuckDB, PostgreSQL and Spark, not on {database.dialect.title}",
            "leave it out, and the rows are fetched",
        )


def rows_up_to(located: Located, most: int) -> bool:
    """Whether the table has at most so many rows, without counting far beyond."""
    head = f"SELECT 1 AS one FROM {located.relation} LIMIT {most + 1}"
    counted = located.database.query(f"SELECT COUNT(*) AS cases FROM ({head}) AS head")
    return bool(numbers(counted, "cases")[0] <= most)


def learn_in_engine(located: Located, roles: Roles, request: Request) -> Learned:
    method, steering = replace(request.method, first=roles.first), request.steering
    stored = StoredColumns(located)
    if statement := located.database.dialect.counting.get("prepare"):
        located.database.execute(statement)
    with _watched(located, stored, roles):
        progress(SURVEYING, 0.0)
        labelled, spellings = labelled_rows(located, stored, roles, steering.merge_case)
        survey = Survey(labelled, stored, roles)
        codings = survey.codings(steering.merge_case)
        if method.missing == "refuse" and codings:
            labelled = _complete_rows(labelled, codings)
        progress(SURVEYING, 0.5)
        budget = Budget.of(request.placement.fetch_rows, len(codings), located.in_process)
        with _kept_rows(labelled, codings, budget) as rows:
            left_out = labelled.rows - int(rows.class_cases.sum())
            if left_out and method.missing != "refuse":
                raise table_changed()
            tell_rows_left_out(left_out, "a missing value")
            problem = Problem(
                [each.scale for each in rows.inputs],
                class_output(labelled.target, rows.classes),
                rows.class_weights,
                labelled.whole and rows.class_weights.sum() < 2**53,
                cost_matrix(rows.classes, rows.class_weights, steering),
            )
            pruned_tree = partial(_pruned_tree, rows, problem, budget)
            model = finished_model(problem, method, pruned_tree)
    progress(PRUNING, 1.0)
    for input, scale in enumerate(problem.scales):
        if scale.size <= most_values_of_a_copy(len(rows.classes), int(rows.class_cases.sum())):
            warn_if_copy(scale.name, roles.target, rows.cases_by_rank(input))
    return Learned(
        list_spellings(model, {**spellings, **survey.spellings}),
        {scale.name: scale.type for scale in problem.scales},
        dict(zip(rows.classes, rows.class_cases.tolist(), strict=True)),
        survey.roles.ignored,
    )


@contextmanager
def _kept_rows(labelled: Labelled, codings: Sequence[Coding], budget: Budget) -> Iterator[Rows]:
    """Rows that may all be fetched are fetched at once, unless their counts would not fit."""
    keyed = keyed_rows(labelled, codings)
    countable = codings and histogram_entries(labelled, keyed) <= budget.entries
    if countable and labelled.rows <= budget.rows_in_all:
        with closing(Spool()) as spool:
            yield DiskRows(labelled, keyed, spool)
    elif "cache" in labelled.located.database.dialect.counting:
        with cached_rows(labelled, codings) as cached:
            progress(SURVEYING, 0.8)
            yield EngineRows(labelled, cached)
    else:
        yield EngineRows(labelled, keyed)


def _pruned_tree(rows: Rows, problem: Problem, budget: Budget, method: Method) -> Tree:
    tree = tree_by_levels(problem, method, BudgetedCounter(rows, budget))
    # A threshold inside an interval would not send rows as they were counted.
    for input in (at for at, each in enumerate(rows.inputs) if each.field.coding.grid):
        edges = problem.scales[input].ordinals().tolist()
        cuts = tree.nodes[(tree.nodes["input"] == input) & (tree.nodes["bound"] >= 0)]
        for bound, below in cuts[["bound", "below"]].tolist():
            problem.bounds[bound] = edges[below - 1]
    return tree


def _complete_rows(labelled: Labelled, codings: Sequence[Coding]) -> Labelled:
    dialect, tests = labelled.located.database.dialect, []
    for coding in codings:
        key = coding.key
        blanks = coding.cells.filter(to_arrow(coding.values.missing())).drop_null().to_pylist()
        known = ~one_of(key.type, blanks).with_missing(True)
        tests.append(Operand.exact(dialect, key.type, key.sql).test(known))
    return labelled.where(folded("({items})", " AND ", tests))


@contextmanager
def _watched(located: Located, stored: StoredColumns, roles: Roles) -> Iterator[None]:
    """Without a snapshot, compare a checksum of the rows before and after."""
    if located.steady:
        yield
        return
    keys = ", ".join(stored.key(name).sql for name in roles.used)
    hashed = located.database.dialect.counting["hash"].format(items=keys)
    checksum = f"SELECT COUNT(*) AS cases, SUM({hashed} % 1000003) AS sum FROM {located.relation}"
    before = located.database.query(checksum)
    yield
    if located.database.query(checksum) != before:
        raise table_changed()
