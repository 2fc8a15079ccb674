"""Draws how decisions and whole answers depend on their thresholds."""

from collections.abc import Mapping, Sequence
from io import BytesIO

from explorer_service.evaluation.measures.calibration import GRID, Calibration, Kind
from explorer_service.evaluation.measures.marks import Point
from service_runtime.settings.plugins import needs_extra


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


def draw_precision(points: Sequence[Point], image_format: str) -> bytes:
    with needs_extra("plot", "a plot"):
        from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="share of questions answered", ylabel="precision", xlim=(0, 1.02))
    axes.plot([point.answered for point in points], [point.precision for point in points])
    for point in (point for point in points if point.threshold in (0, 0.3, 0.5, 0.7, 0.9)):
        axes.plot(point.answered, point.precision, "ko")
        axes.annotate(f"{point.threshold:g}", point[1:], xytext=(-16, -12), textcoords="offset points")
    axes.set_title("Each dot is a min_confidence", fontsize="medium")
    axes.grid(alpha=0.3)
    image = BytesIO()
    figure.savefig(image, format=image_format)
    return image.getvalue()
