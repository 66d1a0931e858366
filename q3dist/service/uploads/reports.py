"""From an upload to a report and its downloads, through the calls that the command line makes."""

import inspect
import io
import logging
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any, Final
from zipfile import ZIP_DEFLATED, ZipFile

import q3dist
from q3dist.execution.mapper import Progress
from q3dist.report import files
from q3dist.report.export import csv_bytes
from q3dist.service.pages.fields import on_page
from q3dist.service.uploads.budget import Budget
from q3dist.service.uploads.submission import Submission

CALLS: Final = {"analysis": "analyze", "testlets": "fit_testlets", "remedies": "compare_remedies"}


def compute(task: str, submission: Submission, progress: Progress | None = None) -> Any:
    """One form serves three calls, and each gets the options that it has."""
    call = getattr(q3dist, CALLS[task])
    known = inspect.signature(call).parameters
    keywords = {name: value for name, value in submission.keywords().items() if name in known}
    testlets = submission.choices.testlets or None
    return call(submission.file, testlets=testlets, progress=progress, **keywords)


def run(task: str, submission: Submission, budget: Budget, emit: Callable[..., None]) -> None:
    """Emit progress, the report, and then the downloads, which are made while it is being read.

    They cannot wait to be asked for: nothing of the upload outlasts this process.
    """

    def progress(label: str, done: int, total: int) -> None:
        budget.check_pace(done, total)
        emit(label=label, done=done, total=total)

    def tell_of_compiling(record: logging.LogRecord) -> bool:
        if record.module == "compiling":
            emit(label="Preparing q3dist on this server, which happens only once")
        return True

    emit(label="Fitting the Rasch model")
    logging.getLogger("q3dist").addFilter(tell_of_compiling)
    result = compute(task, submission, progress)
    emit(label="Drawing the report")
    emit(report=files.report_file(result, ".html", on_page).decode())
    for label, name, content in _downloads(task, result):
        emit(download={"label": label, "name": name, "base64": b64encode(content).decode()})


def _downloads(task: str, result: Any) -> Iterator[tuple[str, str, bytes]]:
    if task == "remedies":
        yield from _repaired_data(result)
    yield "Word report", "report.docx", files.report_file(result, ".docx", on_page)
    yield "Tables", "tables.xlsx", files.workbook_file(result, on_page)
    with ZipFile(archive := io.BytesIO(), "w", ZIP_DEFLATED) as figures:
        for figure_format in files.FIGURE_FORMATS:
            for name, content in files.figure_files(result, figure_format).items():
                figures.writestr(name, content)
    yield "Figures", "figures.zip", archive.getvalue()


def _repaired_data(result: Any) -> Iterator[tuple[str, str, bytes]]:
    """The data of each repair that the report shows, the favoured one first."""
    repairs = [model for model in result.leading if model is not result.original]
    for model in sorted(repairs, key=lambda each: each is not result.favoured):
        name = "without-deleted-items" if model.deleted else "merged"
        label = f"Data: {name.replace('-', ' ')}{' (favoured)' * (model is result.favoured)}"
        yield label, f"data-{name}.csv", csv_bytes(result.repaired_file(model.name))
