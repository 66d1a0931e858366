# Seconds of CPU a replicate for an R loop at one shape: the fastest one, or a program's own.
# Usage: Rscript r_loops.R ITEMS N CATEGORIES SECONDS {fastest,mirt,tam,erm}
loop <- commandArgs(trailingOnly = TRUE)[5]
arguments <- as.numeric(commandArgs(trailingOnly = TRUE)[1:4])
items <- arguments[1]; n <- arguments[2]; categories <- arguments[3]; budget <- arguments[4]
locations <- seq(-2, 2, length.out = items)
q3_star <- function(q3) { pairs <- q3[lower.tri(q3)]; max(pairs) - mean(pairs) }

with_sirt <- function() {
  scores <- sirt::sim.raschtype(rnorm(n), b = locations)
  difficulties <- sirt::rasch.pairwise(scores, progress = FALSE)$item$b
  theta <- sirt::wle.rasch(scores, b = difficulties, progress = FALSE)$theta
  q3_star(cor(scores - plogis(outer(theta, difficulties, "-"))))
}

draw <- function() {
  theta <- rnorm(n)
  steps <- seq_len(categories - 1) - categories / 2
  at_most <- upper.tri(diag(categories), diag = TRUE)
  scores <- sapply(locations, function(location) {
    logits <- outer(theta, 0:(categories - 1)) - rep(cumsum(c(0, location + steps)), each = n)
    cumulative <- exp(logits) %*% at_most
    rowSums(cumulative < runif(n) * cumulative[, categories])
  })
  colnames(scores) <- paste0("I", seq_len(items))
  scores
}

tam_fit <- function() TAM::tam.mml(draw(), verbose = FALSE)
replicate_once <- switch(loop,
  fastest = if (categories == 2) with_sirt else function() q3_star(TAM::tam.Q3(tam_fit())$Q3.matr),
  tam = function() q3_star(TAM::tam.modelfit(tam_fit(), progress = FALSE)$Q3.matr),
  mirt = function() {
    fit <- mirt::mirt(draw(), 1, "Rasch", verbose = FALSE)
    q3_star(mirt::residuals(fit, type = "Q3", verbose = FALSE))
  },
  erm = function() {
    fit <- if (categories == 2) eRm::RM(draw(), se = FALSE) else eRm::PCM(draw(), se = FALSE)
    q3_star(cor(residuals(eRm::person.parameter(fit))))
  }
)
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
set.seed(1)
sink(nullfile())
first <- cpu()
for (warm_up in 1:3) if (cpu() - first < 5) replicate_once()
start <- cpu(); done <- 0
while (cpu() - start < budget) { replicate_once(); done <- done + 1 }
seconds <- (cpu() - start) / done
sink()
cat(seconds, "\n")
