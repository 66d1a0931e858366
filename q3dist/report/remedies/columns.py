"""The heading and the meaning of each saved column."""

from q3dist.report.analysis import columns

COLUMNS = columns.COLUMNS | {
    "number": ("Number", "The model's number in the report."),
    "model": ("Model", "The original scale, or a repair of it."),
    "favoured": ("Favoured", "Whether the verdict names this model."),
    "fits": ("Fits", "Whether the model passes every test."),
    "n_persons": ("Persons", "The number of persons with answers."),
    "andersen_statistic": ("Andersen", "The likelihood ratio, without items of rare categories."),
    "andersen_df": ("df", "Its degrees of freedom."),
    "andersen_p_value": ("Andersen p", "Its p-value."),
    "all_items_statistic": ("Andersen, all items", "The likelihood ratio with every item."),
    "all_items_df": ("df, all items", "Its degrees of freedom, allowing for rare categories."),
    "all_items_p_value": ("Andersen p, all items", "Its p-value, which the verdict uses."),
    "n_misfitting": ("Misfits", "The number of items that misfit."),
    "q3_star": ("Q3,*", "The largest Q3 less the mean Q3."),
    "q3_star_critical_value": ("Critical value", "Of Q3,* in this model."),
    "q3_star_p_value": ("p of Q3,*", "From this model's own bootstrap."),
    "n_dependent": ("Dependent pairs", "The number that remain."),
    "mean_information": ("Information", "The mean over persons, on the original's logits."),
    "reliability": ("Reliability", "Of the persons' estimates."),
    "overstated": ("Overstated", "Whether dependence inflates information and reliability."),
    "item_fit.observed": ("Observed gamma", "The item's correlation with the sum of the others."),
    "expected": ("Expected gamma", "Its value under the model."),
    "item_fit.error": ("Standard error", "Of their difference."),
    "z": ("z", "Their difference in standard errors."),
    "information.location": ("Location", "In logits of the original scale."),
    "information.*": ("*", "This model's test information."),
}
