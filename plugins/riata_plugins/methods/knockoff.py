"""Variable selection at a target false discovery rate, where the signals are many."""

import riata


@riata.hookimpl
def riata_methods() -> list[riata.Method]:
    return [
        riata.Method(
            name="knockoff",
            selector="knockoff",
            job="fdr",
            summary="Controls the false discovery rate, and finds more than trex of many signals.",
            source="Barber and Candès (2015), Annals of Statistics 43, 2055–2085; Candès, Fan, "
            "Janson and Lv (2018), Journal of the Royal Statistical Society B 80, 551–577",
        )
    ]
