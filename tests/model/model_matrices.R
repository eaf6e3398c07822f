# R's design matrices for the formulas in test_design.py's stored answers.
# Rscript model_matrices.R   (in this folder; writes model_matrices.json)
set.seed(1)
rows <- expand.grid(g = c("b", "a", "c"), h = c("treated", "control"), k = c(10, 2),
                    stringsAsFactors = FALSE)[rep(1:12, 2), ]
rows$x <- round(runif(24, 1, 9), 1)
rows$z <- round(rnorm(24), 2)
rows$year <- sample(1995:2010, 24, replace = TRUE)
rows$`set size` <- sample(1:6, 24, replace = TRUE)
new <- rows[c(3, 8), ]
new$x <- c(0.5, 12)
new$year <- c(1990, 2020)

formulas <- c(
  "x", "g", "C(k)", "x + g + h", "g * x", "x:g", "x + x:g", "g + g:x", "g * h", "g + g:h",
  "h:g + g + h", "x:z + x:g", "z:x + x", "x * z * h", "(g + x) * (h + z)", "(x + z):(h + year)",
  "h * C(k) * x", "1 + x + x + x:x", "x:(z + h * year)", "log(x + 10) + sqrt(x) + log(`set size`)",
  "log(2 * x^2 / (z + 4) - -1) + sqrt(20 - x - z) + log(-z^2 + 30) + log(1 + 2^-x / 3 * 5)",
  "poly(x, 1)", "poly(year, 4)", "poly(x, 2) * g", "poly(log(x), 2):poly(z, 2)"
)

answer <- function(right) {
  frame <- model.frame(as.formula(paste("~", gsub("C(", "factor(", right, fixed = TRUE))), rows)
  terms <- terms(frame)
  matrix <- model.matrix(terms, frame)
  by_column <- function(m) unname(t(m[, -1, drop = FALSE]))
  tidy <- function(labels) I(gsub("factor(", "C(", labels, fixed = TRUE))
  list(right = right, names = tidy(colnames(matrix)[-1]), terms = tidy(labels(terms)),
       assign = I(attr(matrix, "assign")[-1]), droppable = tidy(drop.scope(terms)),
       columns = by_column(matrix),
       new = by_column(model.matrix(terms, new, xlev = .getXlevels(terms, frame))))
}
json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, digits = I(11))
writeLines(c(
  paste0('{"rows":', json(as.list(rows)), ","), paste0('"new":', json(as.list(new)), ',"answers":['),
  paste(sapply(lapply(formulas, answer), json), collapse = ",\n"), "]}"
), "model_matrices.json")
