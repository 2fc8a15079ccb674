"""Draws how each kind of decision depends on its threshold."""

from collections.abc import Mapping
from io import BytesIO

from explorer_service.evaluation.calibration import GRID, Calibration, Kind
from service_runtime.plugins import needs_extra


def draw_curves(calibrations: Mapping[Kind, Calibration], image_format: str) -> bytes:
    with needs_extra("plot", "a plot"):
        from matplotlib.figure import Figure

    figure = Figure(figsize=(4 * len(calibrations), 3.8), layout="constrained")
    for number, (kind, calibration) in enumerate(calibrations.items(), 1):
        axes = figure.add_subplot(
            1, len(calibrations), number, title=kind, xlabel="threshold", xlim=(0, 1), ylim=(0, 1.02)
        )
        for measure in ("accuracy", "balanced", "precision", "recall"):
            axes.plot(GRID, [getattr(point, measure) for point in calibration.curve], label=measure)
        axes.axvline(calibration.current.threshold, color="grey", linestyle=":", label="current")
        if calibration.suggested:
            axes.axvline(calibration.suggested.threshold, color="black", linestyle="--", label="suggested")
        if calibration.band:
            axes.axvspan(*calibration.band, color="gold", alpha=0.2, label="ambiguous")
        axes.legend(fontsize="small", loc="lower center")
    image = BytesIO()
    figure.savefig(image, format=image_format)
    return image.getvalue()
