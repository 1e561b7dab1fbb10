"""R's default random stream, and the draws that R makes from it."""

from riata.r.random.generator import Stream

#: The stream behind ``set_seed``, the draws below, every ``seed`` argument and all random folds.
stream = Stream()
set_seed, sample, rmultinom = stream.set_seed, stream.sample, stream.rmultinom
runif, rnorm, rexp, rt = stream.runif, stream.rnorm, stream.rexp, stream.rt
rbinom, rpois, rgamma, rchisq = stream.rbinom, stream.rpois, stream.rgamma, stream.rchisq
rcauchy, rweibull, rmvnorm = stream.rcauchy, stream.rweibull, stream.rmvnorm

__all__ = ["Stream", "stream"]
