"""One run of the learner, in memory or where the rows live."""

from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from rulec.api.summary import Summary
from rulec.data.source import Source
from rulec.data.sources import open_source
from rulec.learn.request import Request
from rulec.learn.roles import Roles, assign_roles
from rulec.warehouse.placement import is_engine_frame, outgrows_memory, refuse_obstacles

if TYPE_CHECKING:
    from rulec.api.testing import TestRows
    from rulec.warehouse.located import Located


def learn_anywhere(data: Any, target: str, request: Request) -> Summary:
    asked = request.placement.in_database
    if is_engine_frame(data) or (asked and request.reading.db is not None):
        return _in_database(data, target, request)
    source = open_source(data, request.reading)
    roles = assign_roles(source, target, request)
    source.start_reading()  # It goes on while the learner is imported, which takes as long.
    from rulec.api.learning import learn_in_memory
    from rulec.api.testing import open_test_rows

    test = open_test_rows(target, request)
    if asked or (asked is None and outgrows_memory(data, source, len(roles.used), request)):
        return _measured(_on_disk(source, roles, request), test)
    return learn_in_memory(source, roles, request, test)


def _in_database(data: Any, target: str, request: Request) -> Summary:
    from rulec.api.learning import learn_in_memory
    from rulec.api.testing import open_test_rows
    from rulec.warehouse.budget import Budget
    from rulec.warehouse.embedded import confine
    from rulec.warehouse.learning import refuse_other_engines, rows_up_to
    from rulec.warehouse.located import locate

    if request.placement.in_database is not False:
        refuse_obstacles(request)
    test = open_test_rows(target, request)
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="rulec-"))
        located = stack.enter_context(locate(data, request.reading))
        roles = assign_roles(located.source, target, request)
        if request.placement.in_database is False:
            return learn_in_memory(located.source, roles, request, test)
        refuse_other_engines(located.database)
        if located.in_process and request.reading.db is not None:
            confine(located.database, folder, request.method.threads)
        budget = Budget.of(request.placement.fetch_rows, len(roles.inputs), located.in_process)
        if rows_up_to(located, budget.whole_table):
            return learn_in_memory(located.source, roles, request, test)
        learned = _learned(located, roles, request)
    return _measured(learned, test)


def _on_disk(source: Source, roles: Roles, request: Request) -> Summary:
    from rulec.warehouse.embedded import embedded

    refuse_obstacles(request)
    with embedded(source, roles.used, request.method.threads) as located:
        return _learned(located, roles, request)


def _learned(located: "Located", roles: Roles, request: Request) -> Summary:
    from rulec.warehouse.learning import learn_in_engine

    model, inputs, classes, ignored = learn_in_engine(located, roles, request)
    return Summary(model, roles.target, inputs, classes, ignored)


def _measured(summary: Summary, test: "TestRows | None") -> Summary:
    if test is None:
        return summary
    return replace(summary, measured=test.measure(summary.model, summary.decision))
