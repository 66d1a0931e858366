"""The methods and results paragraphs of `testlets`, for a manuscript."""

import math

from q3dist.report.analysis.methods import cluster_sentence, q3_sentences
from q3dist.report.methods import alpha_phrase, data_sentence, model_name
from q3dist.report.numbers import decimal, p_phrase
from q3dist.report.testlets import verdict
from q3dist.testlet.models import TestletEffect
from q3dist.testlet.result import TestletAnalysis
from q3dist.wording import counted


def methods(result: TestletAnalysis) -> list[str]:
    top_score = max(map(len, result.testlet.thresholds))
    null = "the chi-square mixture that holds for variances on the boundary"
    if result.bootstrap:
        null = f"a parametric bootstrap of {result.bootstrap:,} data sets (seed {result.seed})"
    sentences = [
        data_sentence(result.reading, "Testlet effects were examined"),
        f"Following Ha et al. (2025), the unidimensional {model_name(top_score)} was "
        "compared with the Rasch testlet model (Wang & Wilson, 2005), which adds an uncorrelated "
        f"normal effect for each testlet (here {counted(len(result.effects), 'testlet')}).",
        "Both were fitted by marginal maximum likelihood with numerical quadrature.",
        f"The testlet variances were tested by likelihood ratios against {null}: together, and "
        "each with the others free, with Holm's adjustment, at "
        f"{alpha_phrase(result.alpha)}.",
        "Intervals are from the profile likelihood, adjusted at the boundary, and reliabilities "
        "from expected a posteriori (EAP) scores.",
    ]
    if not math.isnan(result.effects[0].variance_from_misfit):
        sentences.append(
            "A significant variance counted as dependence only if it also exceeded that of "
            "independent items with the same discriminations and, if groups were given, the same "
            "group differences."
        )
    if (persons := result.testlet.n_persons) < result.reading.n_persons:
        sentences.append(
            f"Both models used one row, drawn at random, of each of {persons:,} persons."
        )
    if analysis := result.analysis:
        sentences += ["Residual correlations came from a separate fit."]
        sentences += [*q3_sentences(analysis), cluster_sentence(analysis)]
    return sentences


def _effect(effect: TestletEffect, alpha: float) -> str:
    low, high = effect.interval
    limits = f"{low:.2f} or more" if math.isinf(high) else f"{low:.2f} to {high:.2f}"
    return (
        f"{effect.name} (variance {effect.variance:.2f}, {100 * (1 - alpha):g}% CI {limits}, "
        f"adjusted {p_phrase(effect.p_adjusted)})"
    )


def results(result: TestletAnalysis) -> list[str]:
    plain, full, test = result.unidimensional, result.testlet, result.likelihood_ratio
    verb = "fitted" if test.p_value <= result.alpha else "did not fit"
    sentences = [
        f"The testlet model {verb} significantly better than the unidimensional model (LR = "
        f"{test.statistic:.2f} for {counted(test.df, 'variance')}, {p_phrase(test.p_value)}; AIC "
        f"{full.aic:.1f} against {plain.aic:.1f}, BIC {full.bic:.1f} against {plain.bic:.1f}).",
        f"The variance of the general trait was {full.general.variance:.2f}.",
    ]
    dependent, explained = [x for x in result.effects if x.dependent], verdict.explained(result)
    if dependent:
        sentences.append(
            f"Local dependence was found in {len(dependent)} of "
            f"{counted(len(result.effects), 'testlet')}: "
            f"{'; '.join(_effect(effect, result.alpha) for effect in dependent)}."
        )
    misfit = verdict.causes(result).capitalize()
    if explained:
        sentences.append(
            f"{misfit} could account for the significant variance of "
            f"{'; '.join(_effect(effect, result.alpha) for effect in explained)}."
        )
    elif result.explained_by and not dependent:
        sentences.append(f"{misfit} could account for the better fit.")
    if others := [x for x in result.effects if x.p_adjusted > result.alpha]:
        largest = _effect(max(others, key=lambda effect: effect.variance), result.alpha)
        other = "other " * (len(others) < len(result.effects))
        sentences.append(
            f"No {other}testlet was significant; the largest variance was in {largest}."
        )
    sentences.append(
        f"EAP reliability was {decimal(plain.general.eap_reliability, 2)} if testlets were "
        f"ignored, and {decimal(full.general.eap_reliability, 2)} allowing for them."
    )
    if clusters := result.analysis and result.analysis.clusters:
        cause = clusters.test.explained_by
        sentences.append(
            f"Mean Q3 was {decimal(clusters.within)} inside testlets and "
            f"{decimal(clusters.between)} elsewhere ({p_phrase(clusters.p_value)})"
            + (f", which {verdict.CAUSES[cause]} could account for." if cause else ".")
        )
    return sentences
