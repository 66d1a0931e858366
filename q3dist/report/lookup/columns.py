"""Each column's heading and meaning in a workbook."""

COLUMNS = {
    "statistic": ("Statistic", "q3_max is the largest Q3; q3_star is that minus the mean Q3."),
    "alpha": ("Alpha", "The significance level."),
    "value": ("Critical value", "Chance exceeds it in a share alpha of such studies."),
    "error": ("Error", "The critical value's 95% error, from simulation and interpolation."),
    "source": ("Source", "A grid's node, between its nodes, a stored or a new simulation."),
    "observed": ("Observed", "Your value of the statistic."),
    "p_value": ("p", "The chance of a value at least as large without local dependence."),
    "p_bound": ("p is", "Where given, the true p-value lies below or above the one shown."),
    "verdict": ("Verdict", "The conclusion, if it holds under everything that was not stated."),
    "item_1": ("First item", "One item of a pair over the cut-off."),
    "item_2": ("Second item", "The other item."),
    "q3": ("Q3", "The pair's residual correlation."),
    "above_mean": ("Q3 less mean Q3", "How far the pair lies above the mean of all pairs."),
}
