"""Several methods on the same simulated data sets, for many designs of one shape.

Each data set is drawn once, and each method's buffers serve all the designs. The numbers are those
of separate simulations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from q3dist.engine.pipeline import Pilot, Pipeline
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import checkpoint
from q3dist.null.design import Design
from q3dist.null.distribution import NullDistribution
from q3dist.null.runs import Summaries, streams
from q3dist.null.simulation import generator_of, stream_key


class SideBySide:
    """`residuals` has each method's residual types. `shape` gives items, n and categories."""

    def __init__(self, shape: Design, residuals: Mapping[Q3Method, Sequence[str]]) -> None:
        self._layout = layout = generator_of(shape).layout
        self._methods = [
            [replace(method, residuals=kind) for kind in kinds]
            for method, kinds in residuals.items()
        ]
        self._pipelines: list[Pipeline] = []
        self._pilots: dict[tuple[str, str], tuple[Pilot, list[Pipeline]]] = {}
        responses = None
        for method, kinds in residuals.items():
            pipeline = Pipeline(layout, method, None, kinds, responses)
            self._pipelines.append(pipeline)
            responses, estimation = pipeline.responses, (pipeline.model, method.item_estimator)
            if estimation not in self._pilots:
                self._pilots[estimation] = Pilot(layout, method), []
            self._pilots[estimation][1].append(pipeline)

    def simulate(self, design: Design, sampling: Sampling) -> dict[Q3Method, NullDistribution]:
        generator = generator_of(design)
        for pilot, pipelines in self._pilots.values():
            shortcut = pilot.learn(generator, sampling.replicates)
            for pipeline in pipelines:
                pipeline.use(shortcut)
        first, *others = self._pipelines
        first.draw_from(generator)
        blocks = [
            [Summaries.of(each) for each in first.run_beside(others, stream, count, checkpoint)]
            for stream, count in streams(generator, sampling, stream_key(design))
        ]
        joined = map(Summaries.joined, zip(*blocks, strict=True))
        return {
            method: summaries.distribution(self._layout, method, sampling.seed, design, kind)
            for methods, summaries in zip(self._methods, joined, strict=True)
            for kind, method in enumerate(methods)
        }
