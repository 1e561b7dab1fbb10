# Writes the .rds files beside it, with the attributes that bit64 and haven give their vectors.
integer64 <- function(low, high) {
  bytes <- writeBin(as.vector(rbind(low, high)), raw(), endian = "little")
  structure(readBin(bytes, "double", length(low), endian = "little"), class = "integer64")
}
labelled <- function(x, ...) {
  structure(x, ..., class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"))
}
columns <- list(
  big = integer64(c(7L, -2L, 0L), c(1L, -1L, NA)),
  age = labelled(c(30, 99, -8), labels = c(refused = 99), na_values = 99, na_range = c(-9, -1)),
  answer = labelled(c(2, 1, 3), labels = c(yes = 1, no = 2, no = 3)),
  day = as.Date(c("2024-01-31", NA, "1960-01-01")),
  time = as.POSIXct("2024-01-31 12:00", tz = "UTC") + 0:2,
  scaled = scale(1:3),
  pair = I(matrix(1:6, 3)),
  site = factor(c("S\u00fcd", NA, "Nord"), c("S\u00fcd", "Nord")),
  note = c("a", NA, "NA"),
  flag = c(TRUE, NA, FALSE),
  count = c(a = 1L, b = NA, c = 3L)
)
classes <- c("tbl_df", "tbl", "data.frame")
saveRDS(structure(columns, class = classes, row.names = c("u", "v", "w")), "classes.rds")
saveRDS(data.frame(x = 1:2, x = 3:4, check.names = FALSE), "repeated.rds")
saveRDS(matrix(1:4 / 2, 2, dimnames = list(NULL, c("a", "b"))), "matrix.rds")
