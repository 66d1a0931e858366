"""The level of a lookup from a user's own item and person tables.

    python validation/own_tables.py RESPONSES.csv ... [--programs rumm,mirt] [--replicates 20000]

Each complete data set is fitted as each program fits it, and its tables are written as that program
prints them. The level is how often the data set's own conditional bootstrap exceeds the looked-up
critical value of Q3,* at alpha 0.05. With `--folder`, a stopped run resumes.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import q3dist
from q3dist.engine.fitting import fit_identified
from q3dist.engine.generators import GivenScores
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import thresholds_from
from q3dist.method import Q3Method, Sampling
from q3dist.null.simulation import simulate_generator

PROGRAMS = "default,rumm,winsteps,mirt,tam"


def winsteps_files(thresholds, locations, scores, folder):
    """IFILE, SFILE and PFILE, with two decimals."""
    heading = ["ENTRY", "MEASURE", "STATUS", "COUNT", "SCORE"]
    middles = [steps.mean() for steps in thresholds]
    tables = {
        "ifile": (middles, len(scores), scores.sum(axis=0)),
        "pfile": (locations, len(thresholds), scores.sum(axis=1)),
    }
    for name, (measures, count, totals) in tables.items():
        columns = [np.arange(len(totals)) + 1, measures, 1, count, totals]
        frame = pd.DataFrame(dict(zip(heading, columns, strict=True)))
        frame.round(2).to_csv(folder / name, index=False)
    rows = [
        (entry, category, step)
        for entry, steps in enumerate(thresholds, 1)
        for category, step in enumerate([0, *(steps - steps.mean())])
    ]
    pd.DataFrame(rows).round(2).to_csv(folder / "sfile", index=False, header=False)
    return [folder / "ifile", folder / "sfile"], folder / "pfile"


def own_tables(program, fit, scores, folder):
    """Only Winsteps and TAM give the scores; for the others they must be recovered."""
    thresholds = thresholds_from(fit.log_weights, fit.layout.tops)
    locations = fit.locations
    if program == "winsteps":
        return winsteps_files(thresholds, locations, scores, folder)
    persons = pd.DataFrame({"F1" if program == "mirt" else "theta": locations.round(3)})
    if program == "tam":
        persons["score"] = scores.sum(axis=1)
    return [steps.round(3) for steps in thresholds], persons


def level(responses, program, replicates, folder):
    scores, tops = responses.scores, np.array(responses.max_scores)
    options = {"model": "partial_credit"} | ({} if program == "default" else {"program": program})
    method = Q3Method.of(**options)
    thresholds, persons = own_tables(program, fit_identified(scores, tops, method), scores, folder)
    found = q3dist.critical_value(thresholds=thresholds, persons=persons, **options, workers=1)
    assert found.own_tables["generator"] == "conditional"

    weights = fit_identified(scores, tops, Q3Method()).log_weights
    totals = np.sort(scores.sum(axis=1))
    generator = GivenScores.of(complete_layout(tops, len(scores)), weights, totals)
    own = simulate_generator(generator, method, Sampling(replicates, seed=1))
    return own.p_value("q3_star", found.value)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--programs", default=PROGRAMS)
    parser.add_argument("--replicates", type=int, default=20_000)
    parser.add_argument("--folder", type=Path, help="where finished rows are kept")
    arguments = parser.parse_args()
    programs = arguments.programs.split(",")
    print("| Data | Items x N |", *(f"{program} |" for program in programs))
    print("|---" * (len(programs) + 2) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for path in arguments.files:
            responses = q3dist.read_responses(path)
            if (responses.scores < 0).any():
                continue
            name = path.parent.name if path.stem == "responses" else path.stem
            cells = [name, "{1} x {0:,}".format(*responses.scores.shape)]
            for program in programs:
                kept = folder / f"{name}-{program}-{arguments.replicates}.txt"
                if not kept.exists():
                    found = level(responses, program, arguments.replicates, folder)
                    kept.write_text(f"{found:.1%}", "utf-8")
                cells.append(kept.read_text("utf-8"))
            print("|", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
