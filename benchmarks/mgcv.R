# Times one fit of a cyclic spline with a trend to weekly counts, and prints its CPU seconds.
# Rscript mgcv.R FILE.csv, with the columns date and cases
suppressPackageStartupMessages(library(mgcv))
data <- read.csv(commandArgs(TRUE)[1])
date <- as.Date(data$date) + 3
data$day <- as.numeric(format(date, "%j"))
data$time <- as.numeric(date) / 365.25
fit <- function() gam(cases ~ s(day, bs = "cc", k = 12) + s(time), family = nb(), data = data,
                      knots = list(day = c(0.5, 365.5)), method = "REML")
cat(min(replicate(7, sum(system.time(fit())[1:2]))))
