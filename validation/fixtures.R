# Simulates the data sets in tests/fixtures, and saves what R's packages compute from them.
#
#   Rscript validation/fixtures.R [NAME ...]
#
# Needs eRm, jsonlite, mirt, psychotools and TAM. tests/fixtures/README.md explains the keys.

simulate_scores <- function(persons, tops, testlet = 0 * tops, effect_sd = numeric(), mean = 0) {
  trait <- rnorm(persons, mean, 1.3)
  effects <- cbind(0, matrix(rnorm(persons * length(effect_sd)), persons) %*% diag(effect_sd))
  locations <- sample(seq(-1.2, 1.2, length.out = length(tops)))
  scores <- sapply(seq_along(tops), function(i) {
    steps <- (seq_len(tops[i]) - (tops[i] + 1) / 2) * runif(1, 0.6, 1.2)
    p <- probabilities(trait + effects[, testlet[i] + 1], locations[i] + steps)
    apply(p, 1, function(row) sample(0:tops[i], 1, prob = row))
  })
  colnames(scores) <- ifelse(
    testlet > 0,
    paste0(c("", LETTERS)[testlet + 1], ave(testlet, testlet, FUN = seq_along)),
    paste0("q", seq_along(tops))
  )
  scores
}

# Items named A1, A2, B1, ... belong to testlets A, B, ...
designs <- list(
  dichotomous = function() simulate_scores(300, rep(1, 17), mean = 0.7),
  polytomous = function() simulate_scores(300, rep(3, 8), mean = -0.4),
  mixed = function() simulate_scores(300, c(1, 2, 1, 4, 3, 1, 2, 1, 3)),
  scattered_missing = function() {
    scores <- simulate_scores(300, rep(4, 7)) + 1
    replace(scores, runif(length(scores)) < 0.1, NA)
  },
  booklets = function() {
    scores <- simulate_scores(390, rep(1, 20))
    booklet <- (row(scores) - 1) %% 3
    # Booklets of equal length make psychotools 0.7-4 report a multiple of the log-likelihood.
    block <- rep(0:3, c(4, 5, 6, 5))[col(scores)]
    replace(scores, block < booklet | block > booklet + 1, NA)
  },
  testlets = function() simulate_scores(328, rep(1, 12), rep(1:3, each = 4), c(1.6, 0, 1.2)),
  polytomous_testlets = function() {
    simulate_scores(300, c(2, 2, 1, 2, 2, 2, 2, 1), c(1, 1, 0, 2, 2, 2, 0, 0), c(1.2, 0.9))
  }
)

probabilities <- function(theta, thresholds) {
  weights <- exp(sweep(outer(theta, 0:length(thresholds)), 2, cumsum(c(0, thresholds))))
  weights / rowSums(weights)
}

by_item <- function(values, tops) unname(split(unname(values), rep(seq_along(tops), tops)))

centred <- function(thresholds) lapply(thresholds, `-`, mean(sapply(thresholds, mean)))

# Conditioning on a pair's sum is a Poisson regression with one intercept for each pair and sum.
fit_pairwise <- function(scores, tops) {
  cells <- do.call(rbind, combn(ncol(scores), 2, simplify = FALSE, FUN = function(pair) {
    cell <- expand.grid(i = pair[1], j = pair[2], a = 0:tops[pair[1]], b = 0:tops[pair[2]])
    cell$n <- mapply(
      function(a, b) sum(scores[, pair[1]] == a & scores[, pair[2]] == b, na.rm = TRUE),
      cell$a, cell$b
    )
    cell
  }))
  cells$stratum <- paste(cells$i, cells$j, cells$a + cells$b)
  cells$total <- ave(cells$n, cells$stratum, FUN = sum)
  cells <- cells[cells$total > 0, ]
  passed <- function(item, score) {
    outer(item, rep(seq_along(tops), tops), "==") & outer(score, sequence(tops), ">=")
  }
  steps <- -(passed(cells$i, cells$a) + passed(cells$j, cells$b))[, -1]
  fit <- glm(n ~ 0 + steps + stratum, poisson, cells, control = list(epsilon = 1e-12))
  list(
    thresholds = centred(by_item(c(0, coef(fit)[seq_len(ncol(steps))]), tops)),
    loglik = sum(cells$n * log(fitted(fit) / cells$total))
  )
}

fit_cml <- function(scores, tops) {
  fit <- psychotools::pcmodel(scores, reltol = 1e-15, maxit = 1000, hessian = FALSE)
  thresholds <- psychotools::threshpar(fit, vcov = FALSE)
  list(thresholds = centred(by_item(unlist(thresholds), tops)), loglik = as.numeric(logLik(fit)))
}

estimate_wle <- function(scores, thresholds) {
  categories <- seq_len(max(lengths(thresholds)) + 1)
  intercepts <- -t(sapply(thresholds, function(x) cumsum(c(0, x))[categories]))
  slopes <- array((col(intercepts) - 1) * !is.na(intercepts), c(dim(intercepts), 1))
  items <- list(resp = scores, AXsi = intercepts, B = slopes)
  TAM::tam.mml.wle2(items, progress = FALSE, Msteps = 200, convM = 1e-10)
}

q3_matrices <- function(scores, thresholds, theta, extreme) {
  moment <- function(power) {
    sapply(thresholds, function(x) probabilities(theta, x) %*% (0:length(x))^power)
  }
  raw <- scores - moment(1)
  standardised <- raw / sqrt(moment(2) - moment(1)^2)
  list(
    raw_all = correlate(raw), raw_nonextreme = correlate(raw[!extreme, ]),
    standardised_all = correlate(standardised),
    standardised_nonextreme = correlate(standardised[!extreme, ])
  )
}

correlate <- function(residuals) cor(residuals, use = "pairwise.complete.obs")

fit_mml <- function(scores, tops) {
  control <- list(nodes = seq(-12, 12, length.out = 161), conv = 1e-7, convD = 1e-8, convM = 1e-8)
  fit <- TAM::tam.mml(scores, control = control, verbose = FALSE)
  list(
    deviance = fit$deviance, n_parameters = fit$ic$np, variance = c(fit$variance),
    eap_reliability = fit$EAP.rel, thresholds = by_item(fit$xsi$xsi, tops)
  )
}

# Unit variances with one slope a dimension are the same model as unit slopes with free variances,
# and mirt converges much sooner in this form.
fit_testlet <- function(scores, tops, nodes = 31) {
  testlet <- match(substr(colnames(scores), 1, 1), LETTERS)
  if (all(is.na(testlet))) return(NULL)
  members <- c(list(seq_along(tops)), split(seq_along(tops), LETTERS[testlet]))
  equal <- sprintf("(%s, a%d)", sapply(members, paste, collapse = ","), seq_along(members))
  model <- sprintf("G = 1-%d\nCONSTRAIN = %s", ncol(scores), paste(equal, collapse = ", "))
  fit <- mirt::bfactor(
    scores, testlet, model, itemtype = rep("gpcm", ncol(scores)), quadpts = nodes, TOL = 1e-6,
    verbose = FALSE
  )
  items <- mirt::coef(fit, simplify = TRUE)$items
  variances <- Map(function(rows, dimension) items[rows[1], dimension]^2, members, seq_along(members))
  list(
    map = lapply(members[-1], function(rows) colnames(scores)[rows]),
    deviance = -2 * mirt::extract.mirt(fit, "logLik"), n_parameters = mirt::extract.mirt(fit, "nest"),
    general_variance = variances[[1]], testlet_variances = variances[-1],
    thresholds = lapply(seq_along(tops), function(i) -diff(unname(items[i, paste0("d", 0:tops[i])]))),
    nodes = nodes
  )
}

expected_results <- function(name, codes) {
  lowest <- min(codes, na.rm = TRUE)
  scores <- codes - lowest
  tops <- unname(apply(scores, 2, max, na.rm = TRUE))
  totals <- rowSums(scores, na.rm = TRUE)
  extreme <- totals == 0 | totals == (!is.na(scores)) %*% tops
  pairwise <- fit_pairwise(scores, tops)
  theta <- estimate_wle(scores, pairwise$thresholds)$theta
  one_of_each_total <- t(sapply(0:sum(tops), function(total) diff(c(0, pmin(cumsum(tops), total)))))
  by_score <- estimate_wle(one_of_each_total, pairwise$thresholds)
  list(
    name = name, n_persons = nrow(scores), items = colnames(scores), lowest_code = lowest,
    max_scores = tops, n_extreme = sum(extreme), pairwise = pairwise, cml = fit_cml(scores, tops),
    wle = list(by_score = by_score$theta, se_by_score = by_score$error, by_person = theta),
    q3 = q3_matrices(scores, pairwise$thresholds, theta, extreme),
    mml = fit_mml(scores, tops), testlet = fit_testlet(scores, tops)
  )
}

# Each program at its defaults, as its users see it.
program_matrices <- function(codes) {
  scores <- codes - min(codes, na.rm = TRUE)
  tops <- apply(scores, 2, max, na.rm = TRUE)
  with_tam <- function(...) {
    fit <- TAM::tam.mml(scores, ..., verbose = FALSE)
    capture.output(q3 <- TAM::tam.Q3(fit)$Q3.matr)
    list(tam_modelfit = TAM::tam.modelfit(fit, progress = FALSE)$Q3.matr, tam_q3 = q3)
  }
  with_erm <- function(model) {
    if (!anyNA(scores)) list(erm = cor(residuals(eRm::person.parameter(model(scores, se = FALSE)))))
  }
  in_mirt <- mirt::mirt(scores, 1, "Rasch", verbose = FALSE)
  found <- c(
    list(mirt = mirt::residuals(in_mirt, type = "Q3", verbose = FALSE)),
    with_tam(), with_erm(if (all(tops == 1)) eRm::RM else eRm::PCM)
  )
  if (all(tops == tops[1]) && tops[1] > 1) {
    rating_scale <- c(with_tam(irtmodel = "RSM"), with_erm(eRm::RSM))
    found[paste0(names(rating_scale), "_rating_scale")] <- rating_scale
  }
  lapply(found, function(q3) {
    q3 <- matrix(q3, ncol(scores))
    diag(q3) <- 1
    replace(q3, crossprod(!is.na(scores)) == 0, NA)
  })
}

save_json <- function(results, path, digits) {
  for (key in names(results)) {
    # A dichotomous item's one threshold stays a list.
    if (is.list(results[[key]]) && !is.null(results[[key]]$thresholds)) {
      results[[key]]$thresholds <- lapply(results[[key]]$thresholds, I)
    }
  }
  jsonlite::write_json(results, path, auto_unbox = TRUE, digits = digits, na = "null", null = "null")
}

make_fixture <- function(name) {
  set.seed(match(name, names(designs)))
  codes <- designs[[name]]()
  folder <- file.path("tests", "fixtures", name)
  dir.create(folder, showWarnings = FALSE)
  write.csv(codes, file.path(folder, "responses.csv"), quote = FALSE, na = "", row.names = FALSE)
  save_json(expected_results(name, codes), file.path(folder, "expected.json"), 6)
  save_json(program_matrices(codes), file.path(folder, "programs.json"), 5)
}

if (sys.nframe() == 0) {
  chosen <- commandArgs(trailingOnly = TRUE)
  for (name in if (length(chosen)) chosen else names(designs)) make_fixture(name)
}
