"""The methods and results paragraphs of `remedies`, for a manuscript."""

from q3dist.remedies.andersen import AndersenTest
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import MORE_ERROR, MOST_DELETED
from q3dist.remedies.result import RemedyComparison
from q3dist.remedies.steps import LARGEST_EXCESS, MEAN_EXCESS
from q3dist.report.analysis.methods import pair_sentences, q3_sentences
from q3dist.report.methods import data_sentence
from q3dist.report.numbers import decimal, p_phrase
from q3dist.report.remedies.verdict import item_names, pair_names
from q3dist.wording import counted


def methods(result: RemedyComparison) -> list[str]:
    original, by_group = result.original.analysis, result.original.andersen_group
    sentences = [
        data_sentence(result.reading, "Local dependence and its repair were examined"),
        *q3_sentences(original),
        *pair_sentences(original),
    ]
    if result.steps:
        sentences.append(
            "Dependent items were summed into partial credit items step by step, the strongest "
            "pairs first, and the scale was tested again after each step. A sum was extended only "
            f"where the original items' Q3 exceeded chance by {MEAN_EXCESS:g} on average, or by "
            f"{LARGEST_EXCESS:g} in one pair."
        )
    elif any(model.merged for model in result.models):
        sentences.append("The items named in advance were summed into partial credit items.")
    if deletions := sum(bool(model.deleted) for model in result.models):
        sentences.append(
            f"Deleting items instead was tried in {counted(deletions, 'way')}, and was eligible "
            f"only if it removed at most {MOST_DELETED:.0%} of the items and raised the share of "
            f"error variance by at most {MORE_ERROR:.0%}."
        )
    sentences.append(
        "Fit to the partial credit model was assessed by comparing observed and expected "
        "item-restscore gamma coefficients (Kreiner, 2011), with Bonferroni's adjustment, and by "
        "the conditional likelihood-ratio test (Andersen, 1973), with persons grouped by "
        f"{result.original.andersen.split}{f' and by {by_group.split}' if by_group else ''}, all "
        "items kept, and degrees of freedom that allow for rare categories."
    )
    if original.repeats:
        sentences.append("These two tests used one row of each person, drawn at random.")
    if len(result.models) > 1:
        sentences.append(
            "Test information was compared after giving the trait the same mean and standard "
            "deviation in every model. The repairs were chosen and tested on the same data."
        )
    return sentences


def _andersen(test: AndersenTest) -> str:
    whole = test.all_items
    if not whole.df:
        return f"Andersen's test by {test.split} was not possible."
    return (
        f"Andersen's test by {test.split} gave LR = {decimal(whole.statistic, 1)}, "
        f"df = {decimal(whole.df, 1)}, {p_phrase(whole.p_value)}."
    )


def _dependence(result: RemedyComparison, model: RemedyModel) -> str:
    if model.overstated and not model.dependent:
        return "dependence inside the named sets, though in no single pair"
    if not model.dependent:
        return f"no dependent pair{' of consequence' * bool(model.slight)}"
    pairs = model.dependent
    return f"{counted(len(pairs), 'dependent pair')} ({pair_names(result, pairs, len(pairs))})"


def results(result: RemedyComparison) -> list[str]:
    original, favoured = result.original, result.favoured
    sentences = [
        f"The original {len(original.items):,} items had {_dependence(result, original)}, and a "
        f"person reliability of {decimal(original.reliability, 2)}."
    ]
    if clusters := original.analysis.clusters:
        sentences.append(
            f"Mean Q3 was {decimal(clusters.within)} inside the named sets of items and "
            f"{decimal(clusters.between)} elsewhere ({p_phrase(clusters.p_value)})"
            + (", which misfit could account for." if clusters.test.explained_by else ".")
        )
    for model in result.leading[1:]:
        action = f"Merging into {', '.join(model.merged)}"
        sentences.append(
            f"{action if model.merged else 'Deleting ' + ', '.join(model.deleted)} left "
            f"{len(model.items):,} items with {_dependence(result, model)}, and a reliability of "
            f"{decimal(model.reliability, 2)}."
        )
    if favoured is original:
        sentences.append(f"No repair was {'advisable' if result.needs_repair else 'needed'}.")
    else:
        sentences.append(f"{'Merging' if favoured.merged else 'Deleting'} was preferred.")
    misfitting = favoured.misfitting
    names = f" ({item_names(result, misfitting, len(misfitting))})" * bool(misfitting)
    sentences.append(
        f"In the {'original' if favoured is original else 'repaired'} scale, "
        f"{counted(len(misfitting), 'item') if misfitting else 'no item'} showed misfit{names}."
    )
    return sentences + [_andersen(x) for x in (favoured.andersen, favoured.andersen_group) if x]
