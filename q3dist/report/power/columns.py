"""The heading and the meaning of each saved column."""

COLUMNS = {
    "items": ("Items", "The number of items."),
    "categories": ("Categories", "Of each item."),
    "targeting": ("Targeting", "Mean person less mean item location, in logits."),
    "person_sd": ("Person SD", "The SD of the trait."),
    "item_spread": ("Item spread", "Logits from the mean item to the outermost."),
    "threshold_gap": ("Threshold gap", "Logits between an item's thresholds."),
    "n": ("Persons", "The sample size; empty if none reaches the target."),
    "dependence": ("Dependence", "In logits; empty if none reaches the target."),
    "testlet_variance": ("Testlet variance", "In squared logits."),
    "*_low": ("From", "The lower end of the 95% simulation interval of what was solved for."),
    "*_high": ("To", "Its upper end."),
    "power": ("Power", "The chance that the dependence is found."),
    "error": ("Error", "The 95% simulation error of the power."),
    "q3_star_power": ("Power of Q3,*", "The chance that Q3,* exceeds its critical value."),
    "excess": ("Excess Q3", "By how much the dependence lifts Q3 above its value by chance."),
    "name": ("Name", "A setting, or a note."),
    "value": ("Value", "Its value."),
}
