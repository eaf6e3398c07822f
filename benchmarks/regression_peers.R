# Times one default run of a peer, and prints: seconds, then its log-likelihood.
# Rscript regression_peers.R flexmix|pscl|"pscl negbin" FILE    (the counts first, then the covariates)
arguments <- commandArgs(TRUE)
suppressPackageStartupMessages(library(sub(" .*", "", arguments[1]), character.only = TRUE))
rows <- read.csv(arguments[2], stringsAsFactors = TRUE)
formula <- reformulate(names(rows)[-1], names(rows)[1])

fit <- switch(arguments[1],
  "flexmix" = function() flexmix(formula, rows, k = 2, model = FLXMRglm(family = "poisson")),
  "pscl" = function() zeroinfl(formula, rows),
  "pscl negbin" = function() zeroinfl(formula, rows, dist = "negbin")
)

times <- c()
while (length(times) < 1 || (sum(times) < 2 && length(times) < 60)) {
  set.seed(1)
  start <- Sys.time()
  found <- fit()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(format(c(min(times), logLik(found)), digits = 17))
