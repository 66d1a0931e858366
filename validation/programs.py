"""False alarms of `analyze` under each program's Q3, at a nominal 5%, on simulated Rasch data.

python validation/programs.py {winsteps,rumm,mirt,tam,erm,easyrasch2} [--data-sets N] [--only TEXT]
"""

from functools import partial

from error_rates import NULL
from studies import analyzed, named, print_tables

from q3dist.method import PROGRAMS

REPLICATES = 99  # a Monte Carlo test is exact at 5% with any multiple of 20, less one
CHOSEN = ("Short:", "Reference", "Small: 8", "Ceiling", "30% missing", "Booklets")
DESIGNS = [study for study in NULL if study.name.startswith(CHOSEN)]


def outcomes(program, study, seed, responses, kept):
    result = analyzed(responses, named(kept // 3), REPLICATES, seed, program=program)
    return {
        "Q3,max": result.q3_max.significant,
        "Q3,*": result.q3_star.significant,
        "Any flag": bool(result.flagged),
        "Cluster": result.clusters.test.significant,
    }


if __name__ == "__main__":
    print_tables(__doc__, {name: (DESIGNS, partial(outcomes, name), 2000) for name in PROGRAMS})
