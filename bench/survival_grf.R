# grf's survival forest, for survival.py, which gives a folder of CSV files and the settings.
# It prints the seconds that a fit takes or, if there are test rows, writes their risks and curves.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
settings <- as.integer(arguments[-1])
read <- function(name) as.matrix(read.csv(name, header = FALSE))
X <- read("train.csv")
y <- read("y.csv")
fit <- function() {
  grf::survival_forest(
    X, y[, 2], y[, 1],
    num.trees = settings[1], num.threads = settings[2], mtry = settings[3], seed = settings[4],
    fast.logrank = TRUE, compute.oob.predictions = FALSE
  )
}
forest <- fit()
if (file.exists("test.csv")) {
  curves <- predict(forest, read("test.csv"), num.threads = settings[2])
  steps <- findInterval(read("times.csv"), curves$failure.times) + 1
  results <- cbind(rowSums(1 - curves$predictions), cbind(1, curves$predictions)[, steps])
  write.table(results, "results.csv", sep = ",", row.names = FALSE, col.names = FALSE)
} else {
  cat(median(replicate(3, {
    start <- Sys.time()
    fit()
    as.numeric(Sys.time() - start, units = "secs")
  })))
}
