# R's fits to simulated.csv, written to r_answers.json. make_answers.py runs this.
# The packages find each maximum. Standard errors come from the observed information of a
# likelihood that is written out here and checked against theirs, because glm.nb's hold the size
# fixed and flexmix's are approximate.
suppressPackageStartupMessages({ library(flexmix); library(glmmTMB) })
rows <- read.csv("simulated.csv", stringsAsFactors = TRUE)
new_rows <- list(list(x = 1, g = "b"), list(x = -0.5, g = "a"))
values <- c(0, 1, 3, 8)

# Each fitter takes a right side for each parameter, and gives the log-likelihood and coefficients.
as_formula <- function(...) as.formula(paste(...))
tight <- glm.control(epsilon = 1e-12, maxit = 200)
with_glm <- function(rate) {
  fit <- glm(as_formula("exposed ~ offset(log(exposure)) +", rate), poisson, rows, control = tight)
  c(logLik(fit), coef(fit))
}
with_glm_nb <- function(mean, size) {
  fit <- MASS::glm.nb(as_formula("spread ~", mean), rows, control = tight)
  c(logLik(fit), coef(fit), log(fit$theta))
}
with_zeroinfl <- function(left, count, weight, dist) {
  fit <- pscl::zeroinfl(as_formula(left, count, "|", weight), rows, dist = dist, reltol = 1e-15)
  c(logLik(fit), coef(fit, "zero"), coef(fit, "count"), if (dist == "negbin") log(fit$theta))
}
with_glmmtmb <- function(rate) {
  fit <- glmmTMB(as_formula("plain ~", rate), rows[rows$plain > 0, ], truncated_poisson)
  c(logLik(fit), fixef(fit)$cond)
}
with_flexmix <- function(rate, weight, shared) {
  shared <- shared && rate != "1"
  model <- if (shared) FLXMRglmfix(family = "poisson", fixed = as_formula("~", rate))
           else FLXMRglm(family = "poisson")
  # The concomitant model that comes with flexmix stops too early for a tight tolerance.
  logit <- function(x, y, w) suppressWarnings(glm.fit(x, y[, 1], family = binomial(), control = tight))
  concomitant <- FLXPmultinom(as_formula("~", weight))
  concomitant@fit <- function(x, y, w, ...) { p <- logit(x, y)$fitted.values; cbind(p, 1 - p) }
  fit <- flexmix(as_formula("mixed ~", if (shared) 1 else rate), rows, model = model,
                 cluster = 1 + (rows$mixed > 5), concomitant = concomitant,
                 control = list(tolerance = 1e-15, iter.max = 5000, minprior = 0))
  own <- parameters(fit)
  odds <- logit(model.matrix(as_formula("~", weight), rows), posterior(fit))$coefficients
  is_intercept <- grepl("Intercept", rownames(own))
  c(logLik(fit), if (shared) c(own[is_intercept, ], own[!is_intercept, 1]) else own, odds)
}

# A block is the coefficients of one component's parameter, or with component NA, shared slopes.
block <- function(component, parameter, right) {
  list(component = component, parameter = parameter, right = right)
}
design <- function(block, data) {
  matrix <- model.matrix(as_formula("~", block$right), data)
  if (is.na(block$component)) matrix[, -1, drop = FALSE] else matrix
}
width <- function(block, term) {
  right <- terms(as_formula("~", block$right))
  sum(attr(model.matrix(right, rows), "assign") %in% match(term, labels(right)))
}

# `mass` takes counts, their exposure, and then the values of the blocks that are not shared.
answer <- function(column, rights, blocks, fitter, mass, data = rows) {
  found <- unname(do.call(fitter, rights))
  theta <- found[-1]
  predictors <- lapply(blocks, function(each) colnames(design(each, data)))
  owner <- rep(seq_along(blocks), lengths(predictors))
  field <- function(name) sapply(blocks, `[[`, name)
  own <- which(!is.na(field("component")))
  parameters <- function(theta, data) {
    linear <- lapply(seq_along(blocks), function(i) drop(design(blocks[[i]], data) %*% theta[owner == i]))
    lapply(own, function(i) {
      shared <- is.na(field("component")) & field("parameter") == blocks[[i]]$parameter
      inverse_link <- if (blocks[[i]]$parameter == "weight") plogis else exp
      unname(inverse_link(Reduce(`+`, linear[shared], linear[[i]])))
    })
  }
  loglik <- function(theta) {
    sum(log(do.call(mass, c(list(data[[column]], data$exposure), parameters(theta, data)))))
  }
  covariance <- solve(-numDeriv::hessian(loglik, theta))
  step <- covariance %*% numDeriv::grad(loglik, theta)
  stopifnot(abs(loglik(theta) - found[1]) < 1e-7, abs(step) < 2e-5)

  tests <- list()
  for (parameter in names(rights)) {
    right <- as_formula("~", rights[[parameter]])
    for (term in drop.scope(right)) {
      rest <- paste(c(1, setdiff(labels(terms(right)), term)), collapse = " + ")
      smaller <- unname(do.call(fitter, replace(rights, parameter, rest)))
      statistic <- 2 * (found[1] - smaller[1])
      df <- length(found) - length(smaller)
      stopifnot(df == sum(sapply(blocks[field("parameter") == parameter], width, term)))
      p_value <- pchisq(statistic, df, lower.tail = FALSE)
      tests <- rbind(tests, data.frame(parameter, term, statistic, df, p_value))
    }
  }
  at <- function(row) {
    frame <- data.frame(x = row$x, g = factor(row$g, levels(rows$g)))
    slopes <- numDeriv::jacobian(function(theta) unlist(parameters(theta, frame)), theta)
    list(row = row, values = values, pdf = do.call(mass, c(list(values, 1), parameters(theta, frame))),
         parameters = data.frame(component = field("component")[own], parameter = field("parameter")[own],
                                 estimate = unlist(parameters(theta, frame)),
                                 se = sqrt(diag(slopes %*% covariance %*% t(slopes)))))
  }
  predictor <- gsub("g([bc])", "g[\\1]", gsub("[()]", "", unlist(predictors)))
  list(loglik = found[1], tests = tests, at = lapply(new_rows, at),
       coefficients = data.frame(component = field("component")[owner], parameter = field("parameter")[owner],
                                 predictor, estimate = theta, se = sqrt(diag(covariance))))
}

two_poissons <- function(y, t, low, high, w) w * dpois(y, low) + (1 - w) * dpois(y, high)
answers <- list(
  "glm" = answer(
    "exposed", list(rate = "x * g"), list(block(0, "rate", "x * g")), with_glm,
    function(y, t, rate) dpois(y, t * rate)),
  "glm.nb" = answer(
    "spread", list(mean = "x + g", size = "1"), list(block(0, "mean", "x + g"), block(0, "size", "1")),
    with_glm_nb, function(y, t, mean, size) dnbinom(y, size, mu = mean)),
  "zeroinfl" = answer(
    "inflated", list(rate = "x + g", weight = "x + g"),
    list(block(0, "weight", "x + g"), block(1, "rate", "x + g")),
    function(rate, weight) with_zeroinfl("inflated ~ offset(log(exposure)) +", rate, weight, "poisson"),
    function(y, t, w, rate) w * (y == 0) + (1 - w) * dpois(y, t * rate)),
  "zeroinfl negbin" = answer(
    "spread_inflated", list(mean = "x + g", weight = "x"),
    list(block(0, "weight", "x"), block(1, "mean", "x + g"), block(1, "size", "1")),
    function(mean, weight) with_zeroinfl("spread_inflated ~", mean, weight, "negbin"),
    function(y, t, w, mean, size) w * (y == 0) + (1 - w) * dnbinom(y, size, mu = mean)),
  "truncated" = answer(
    "plain", list(rate = "x + g"), list(block(0, "rate", "x + g")), with_glmmtmb,
    function(y, t, rate) (y > 0) * dpois(y, rate) / -expm1(-rate), rows[rows$plain > 0, ]),
  "flexmix" = answer(
    "mixed", list(rate = "x", weight = "g"),
    list(block(0, "rate", "x"), block(1, "rate", "x"), block(0, "weight", "g")),
    function(rate, weight) with_flexmix(rate, weight, FALSE), two_poissons),
  "flexmix shared" = answer(
    "mixed", list(rate = "x", weight = "g"),
    list(block(0, "rate", "1"), block(1, "rate", "1"), block(NA, "rate", "x"), block(0, "weight", "g")),
    function(rate, weight) with_flexmix(rate, weight, TRUE), two_poissons)
)
json <- sapply(answers, jsonlite::toJSON, auto_unbox = TRUE, digits = I(11), na = "null")
writeLines(c("{", paste0('"', names(answers), '": ', json, collapse = ",\n"), "}"), "r_answers.json")
