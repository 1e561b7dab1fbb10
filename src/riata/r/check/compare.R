# Runs the call at R's default tolerance and at a tight one, and compares both with riata.
run <- function(arguments, control, tight_glm = FALSE) {
  if (length(control)) {
    before <- glmnet::glmnet.control()
    on.exit(do.call(glmnet::glmnet.control, before), add = TRUE)
    glmnet::glmnet.control(factory = TRUE)
    do.call(glmnet::glmnet.control, control)
  }
  if (tight_glm) {  # ncvreg takes its largest lambda from glm(), and passes it no tolerance
    trace("glm.control", quote(epsilon <- 1e-300), print = FALSE, where = stats::glm)
    on.exit(untrace("glm.control", where = stats::glm), add = TRUE)
  }
  assign(".Random.seed", suppressWarnings(as.integer(state)), globalenv())
  do.call(fitter, c(list(quote(x), quote(y)), arguments))
}

# One column for each point of a path, with the classes or responses one above another.
numbers <- function(value) {
  if (is.list(value)) do.call(rbind, lapply(value, numbers)) else as.matrix(value)
}

# The largest difference as a share of riata's largest value, over the points that both paths have.
difference <- function(theirs, ours) {
  theirs <- as.vector(numbers(theirs))
  both <- seq_len(min(length(theirs), length(ours)))
  both <- both[!is.nan(ours[both])]
  max(0, abs(theirs[both] - ours[both])) / max(abs(ours[both]), .Machine$double.xmin)
}

differences <- function(...) {
  fit <- suppressMessages(run(...))
  sapply(names(riata), function(name) difference(eval(quantities[[name]]), riata[[name]]))
}

suppressMessages(library(package, character.only = TRUE))
default <- differences(arguments, control)
converged <- differences(modifyList(arguments, tight), modifyList(control, tight_control),
                         "max.iter" %in% names(tight))
verdict <- ifelse(is.na(converged) | converged > tolerance, 3,
                  ifelse(is.na(default) | default > tolerance, 2, 1))
print(data.frame(default, converged, verdict = unlist(verdicts)[verdict], row.names = names(riata)),
      digits = 2)
invisible(list(default = default, converged = converged, verdict = verdict))
