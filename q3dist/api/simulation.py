"""`simulate`: the null distribution of a design, or of given thresholds and persons."""

from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution
from q3dist.null.simulation import simulate_design
from q3dist.null.study import Study
from q3dist.options import takes_options


@takes_options()
def simulate(
    *, study: Study, method: Q3Method, sampling: Sampling, execution: Execution
) -> NullDistribution:
    """Simulate the null distributions of Q3,max and Q3,*.

    Give a design, or else another program's item and person tables as files, DataFrames or lists.

    Parameters
    ----------
    **options

    Raises
    ------
    InputError
        If the study is incomplete, out of range or too large.
    """
    described = study.described()
    with execution.mapper() as map_blocks:
        if isinstance(described, Design):
            return simulate_design(described, method, sampling, map_blocks)
        return described.simulate(method, sampling, map_blocks)
