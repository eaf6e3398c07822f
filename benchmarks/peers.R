# Times one R peer on the values in a file, and prints: seconds, then its estimates.
# Rscript peers.R PEER default|tight FILE
arguments <- commandArgs(TRUE)
tight <- arguments[2] == "tight"
x <- scan(arguments[3], quiet = TRUE)
suppressPackageStartupMessages(library(sub(" .*", "", arguments[1]), character.only = TRUE))

fit <- switch(arguments[1],
  "flexmix" = function() {
    control <- if (tight) list(iter.max = 1e5, tolerance = 1e-12, minprior = 0) else list()
    found <- flexmix(x ~ 1, k = 2, model = FLXMRglm(family = "poisson"), control = control)
    c(prior(found), exp(parameters(found)))
  },
  "mixtools" = function() {
    capture.output(found <- poisregmixEM(x, matrix(1, length(x)), k = 2, addintercept = FALSE,
                                         lambda = c(0.5, 0.5), beta = matrix(log(mean(x) * c(0.7, 1.3)), 1),
                                         epsilon = if (tight) 1e-10 else 1e-8))
    c(found$lambda, exp(found$beta))
  },
  "circular vonmises" = function() unlist(mle.vonmises(circular(x))[c("mu", "kappa")]),
  "circular wrappedcauchy" = function() unlist(mle.wrappedcauchy(circular(x))[c("mu", "rho")]),
  "circular wrappednormal" = function() {
    unlist(mle.wrappednormal(circular(x), tol = if (tight) 1e-10 else 1e-5)[c("mu", "sd")])
  }
)

times <- c()
while (length(times) < 1 || (sum(times) < 1 && length(times) < 60)) {
  set.seed(1)
  start <- Sys.time()
  estimates <- fit()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(format(c(min(times), estimates), digits = 17))
