# Simulates two small data sets, and saves what mirt and TAM print and write for them.
# Run in this folder: Rscript make.R. Last run with mirt 1.46.1 and TAM 4.3-25.
suppressMessages({ library(mirt); library(TAM) })
set.seed(1)
options(width = 60)  # so that small tables wrap

simulate <- function(thresholds, n = 80) {
  trait <- rnorm(n, 0.3, 1.2)
  draw <- function(theta, steps) sample(0:length(steps), 1, prob = exp(cumsum(c(0, theta - steps))))
  x <- sapply(thresholds, function(steps) sapply(trait, draw, steps))
  colnames(x) <- paste0("item_", letters[seq_along(thresholds)])
  x
}
sets <- list(
  mixed = simulate(list(-1, c(-1, 0.5), 0, c(-0.5, 0, 1), 0.7, -0.4, 0.2, 1, c(0, 0.3))),
  ratings = simulate(lapply(seq(-1, 1, length = 4), function(b) b + c(-1, 0.2, 0.8)))
)
printed <- function(x, name) capture.output(print(x), file = paste0(name, ".txt"))
both <- function(x, name) { printed(x, name); write.csv(x, paste0(name, ".csv")) }
for (name in names(sets)) write.csv(sets[[name]], paste0(name, ".csv"), row.names = FALSE)

fit <- mirt(as.data.frame(sets$mixed), 1, "Rasch", verbose = FALSE)
both(coef(fit), "items_mirt_list")
both(coef(fit, simplify = TRUE), "items_mirt_intercepts")
both(coef(fit, simplify = TRUE, IRTpars = TRUE)$items, "items_mirt_thresholds")
both(fscores(fit), "persons_mirt_eap")
printed(fscores(fit, method = "WLE", full.scores.SE = TRUE), "persons_mirt_wle")
printed(fscores(fit, method = "ML"), "persons_mirt_ml")
capture.output(q3 <- residuals(fit, type = "Q3"), file = "q3_mirt.txt")
write.csv(q3, "q3_mirt.csv")

fit <- tam.mml(sets$mixed, verbose = FALSE)
both(fit$xsi, "items_tam_xsi")
both(fit$item, "items_tam_item")
both(fit$item_irt, "items_tam_irt")
printed(fit$person, "persons_tam_eap")
write.csv(tam.wle(fit, progress = FALSE), "persons_tam_wle.csv")
found <- tam.modelfit(fit, progress = FALSE)
both(found$Q3.matr, "q3_tam")
printed(found$stat.itempair, "q3_tam_pairs")
printed(found[c("stat.MADaQ3", "Q3_summary", "aQ3.matr", "Q3.matr", "fitstat")], "q3_tam_list")
capture.output(summary(found), file = "tam_summary.txt")

for (model in c("PCM2", "RSM")) {
  fit <- tam.mml(sets$ratings, irtmodel = model, verbose = FALSE)
  printed(fit$xsi, paste0(model, "_xsi"))
  write.csv(-t(diff(t(fit$AXsi))), paste0(model, "_thresholds.csv"), row.names = FALSE)
}
