"""From an upload to its report, on this process's own threads."""

import logging
import math
from collections.abc import Callable

from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.errors import InputError
from q3dist.execution.mapper import block_mapper
from q3dist.method import Q3Method, Sampling
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.cost import shape_seconds
from q3dist.null.pairs import Bootstrap
from q3dist.responses.testlets import resolve_testlets
from q3dist.service.uploads.reading import Submission


def report_on(submission: Submission, core_seconds: float, emit: Callable[..., None]) -> str:
    """The report's HTML. Progress goes to `emit`, first when the request has been accepted."""
    given, stated = submission.choices, submission.choices.options
    options = AnalysisOptions(Q3Method.take(stated), Sampling.take(stated), Inference.take(stated))
    responses = submission.responses()
    testlets = resolve_testlets(given.testlets, responses) if given.testlets else None

    def check_cost(seconds: float) -> None:
        if seconds > core_seconds:
            raise InputError(
                f"This analysis needs at least {math.ceil(seconds):,} seconds of computing, and "
                f"this server allows {core_seconds:g}. Lower “Replicates” under “Options”, or run "
                "q3dist on your own computer."
            )

    def progress(label: str, done: int, total: int) -> None:
        emit(label=label, done=done, total=total)

    def tell_of_compiling(record: logging.LogRecord) -> bool:
        if record.module == "compiling":
            emit(label="Preparing q3dist on this server, which happens once and takes a minute")
        return True

    def run_bootstrap(request: BootstrapRequest) -> Bootstrap:
        check_cost(request.seconds())
        return request.run(map_blocks)

    # The full price is known only after the fit. This lower bound refuses at once.
    persons, items = responses.scores.shape
    each = shape_seconds(persons, items, int(responses.max_scores.sum()))
    check_cost(each * options.sampling.replicates)
    emit(label="Fitting the Rasch model")
    logging.getLogger("q3dist").addFilter(tell_of_compiling)
    with block_mapper(progress=progress) as map_blocks:
        analysis = analyze_responses(responses, testlets, options, map_blocks, run_bootstrap)
    emit(label="Drawing the report")

    from q3dist.report.html import render_report

    return render_report(analysis)
