"""Variable selection at a target false discovery rate."""

import riata

SOURCE = "Machkour, Muma and Palomar (2025), Signal Processing 231, 109894"


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    return [
        riata.Method(
            name="trex",
            selector="trex",
            job="fdr",
            summary="Controls the false discovery rate, with the protection that the data need.",
            source=SOURCE,
        ),
        riata.Method(
            name="robust_trex",
            selector="trex",
            job="fdr",
            standardize="robust",
            summary="Controls the false discovery rate, always protected against outliers.",
            source=SOURCE,
        ),
    ]
