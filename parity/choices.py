"""How often cv.glmnet chooses another lambda.min than riata. Run as `python -m parity.choices`."""

from parity.datasets import simulated
from riata import r

SAMPLES = 20


def main() -> None:
    print("| Correlation | R at its default | Converged R |\n|--:|--:|--:|")
    for correlation in (0.5, 0.9):
        default = converged = 0
        for seed in range(SAMPLES):
            x, y = simulated(50, 200, seed, correlation=correlation).values()
            r.set_seed(1000 + seed)
            found = r.check(r.cv_glmnet, x, y).table.loc["lambda.min"]
            default += found["default"] > 1e-6
            converged += found["converged"] > 1e-6
        print(
            f"| {correlation:g} | {default} of {SAMPLES} | {converged} of {SAMPLES} |", flush=True
        )


if __name__ == "__main__":
    main()
