"""The heading and the meaning of each saved column."""

from q3dist.report.analysis import columns

COLUMNS = columns.COLUMNS | {
    "variance": ("Variance", "Of the testlet's effect, or of the trait, in squared logits."),
    "variance_low": ("Variance, from", "The lower end of its profile-likelihood interval."),
    "variance_high": ("Variance, to", "The upper end; inf if the data set no limit."),
    "variance_ratio": ("Ratio", "The variance divided by the general variance."),
    "eap_reliability": ("EAP reliability", "Of the expected a posteriori scores."),
    "statistic": ("LR", "The likelihood-ratio statistic."),
    "df": ("df", "The number of variances tested."),
    "p_mixture": ("p, boundary test", "From the chi-square mixture for variances of zero."),
    "p_chi_square": ("p, chi-square", "From the plain chi-square, which is conservative."),
    "p_bootstrap": ("p, bootstrap", "From the bootstrap, if one was run."),
    "dependent": ("Dependent", "Whether the variance is significant, and not explained otherwise."),
    "variance_from_misfit": ("From misfit", "What independent items that misfit would show."),
    "testlets.explained_by": ("Explained by", "Why a significant variance need not be dependence."),
    "model": ("Model", "With or without testlet effects."),
    "deviance": ("Deviance", "Minus twice the marginal log-likelihood."),
    "n_parameters": ("Parameters", "The number of free parameters."),
    "aic": ("AIC", "Akaike's criterion. Lower is better."),
    "aicc": ("Corrected AIC", "AIC, corrected for the sample size."),
    "bic": ("BIC", "The Bayesian criterion. Lower is better."),
    "unidimensional_threshold_*": ("Threshold *, unidimensional", "If testlets are ignored."),
    "testlet_threshold_*": ("Threshold *, testlet model", "Allowing for testlets."),
    "shared_variance": ("Shared variance", "Q3 squared. Only a positive Q3 can mean dependence."),
    "persons.*_eap": ("EAP, *", "The person's posterior mean on this dimension."),
    "persons.*_sd": ("SD, *", "The person's posterior SD on this dimension."),
}
