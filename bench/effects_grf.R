# grf's side of effects.py. Arguments: folder, kind of forest, trees, threads.
library(grf)
given <- commandArgs(trailingOnly = TRUE)
read <- function(name) as.matrix(read.csv(file.path(given[1], name), header = FALSE))
X <- read("X.csv")
y <- read("y.csv")[, 1]
treatment <- read("treatment.csv")[, 1]
settings <- list(num.trees = as.integer(given[3]), num.threads = as.integer(given[4]), seed = 1)

seconds <- system.time(
  forest <- if (given[2] == "causal") {
    do.call(causal_forest, c(list(X, y, treatment), settings))
  } else {
    do.call(regression_forest, c(list(X, y), settings))
  }
)[["elapsed"]]
found <- predict(forest, read("new.csv"), estimate.variance = TRUE, num.threads = settings$num.threads)
write.table(
  cbind(found$predictions, sqrt(found$variance.estimates), seconds),
  file.path(given[1], "result.csv"), sep = ",", row.names = FALSE, col.names = FALSE
)
