"""A panel as the plain data that Plotly draws in the report. `report.js` adds what moves."""

import base64
import html
from typing import Any

import numpy as np

from spiking_ccon.output.figures.panel import Image, Panel, Series

_PIXELS = 220  # of an ordinary panel's plot
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"mode": "lines", "line": {"width": 1.5}},
    "dashed": {"mode": "lines", "line": {"dash": "dash", "width": 1}},
    "steps": {"mode": "lines", "line": {"shape": "hv", "width": 1.2}},
    "spikes": {"mode": "lines", "line": {"width": 1.2, "simplify": False}},
    "dots": {"mode": "markers", "marker": {"size": 6}},
    "crosses": {"mode": "markers", "marker": {"size": 6, "symbol": "x"}},
    "bars": {"type": "bar", "opacity": 0.7},
}
_SCALES: dict[str, dict[str, Any]] = {
    "amount": {"colorscale": [[0, "#FFFFFF"], [0.5, "#6BAED6"], [1, "#08306B"]], "zmin": 0},
    "signed": {"colorscale": [[0, "#053061"], [0.5, "#F7F7F7"], [1, "#67001F"]], "zmid": 0},
}


def _text(text: str) -> str:
    """Plotly reads some HTML in its labels, and %{...} in its tooltips."""
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("\n", "<br>")


def _packed(values: np.ndarray, exact: bool = True) -> dict[str, str]:
    """Four bytes each, unless that would blur values that lie far from zero."""
    values = np.asarray(values, dtype=float)
    finite = values[np.isfinite(values)]
    wide = exact and finite.size and not 1e-30 < np.abs(finite).max() <= min(100 * np.ptp(finite), 1e30)
    packed = np.where(np.isfinite(values), values, np.nan).astype("<f8" if wide else "<f4")
    shape = ",".join(map(str, values.shape))
    return {"dtype": packed.dtype.str[1:], "shape": shape, "bdata": base64.b64encode(packed.tobytes()).decode()}


def as_data(panel: Panel) -> dict[str, Any]:
    quantities = f"{_text(panel.x_label) or 'x'}: %{{x}}<br>{_text(panel.y_label) or 'y'}: %{{y}}"
    traces = [_heatmap(panel.image, quantities)] if panel.image else []
    named: set[str] = {""}
    for series in panel.series:
        traces.append(_trace(series, quantities) | {"showlegend": series.name not in named})
        named.add(series.name)
    layout = {
        "xaxis": _axis(panel.x_label, panel.x_ticks, panel.x_range),
        "yaxis": _axis(panel.y_label, panel.y_ticks, panel.y_range),
    }
    layout["yaxis"] |= {"scaleanchor": "x", "constrain": "domain"} if panel.image and panel.image.square else {}
    spans = [(each.start, each.stop, _text(each.text)) for each in panel.spans]
    found = {"title": panel.title, "note": panel.note, "pixels": round(_PIXELS * panel.height)}
    return found | {"traces": traces, "layout": layout, "spans": spans}


def details_as_data(details: dict[str, np.ndarray]) -> dict[str, list[Any]]:
    def shown(value: Any) -> Any:
        return _text(value) if isinstance(value, str) else f"{value:.5g}" if isinstance(value, float) else value

    return {_text(name): list(map(shown, values.tolist())) for name, values in details.items()}


def _axis(label: str, ticks: Any, bounds: Any) -> dict[str, Any]:
    axis: dict[str, Any] = {"title": {"text": _text(label)}} | ({"range": list(bounds)} if bounds else {})
    if ticks:
        axis |= {"tickvals": [float(place) for place, _ in ticks], "ticktext": [_text(text) for _, text in ticks]}
    return axis


def _trace(series: Series, quantities: str) -> dict[str, Any]:
    name, style = _text(series.name), _STYLES[series.kind]
    trace: dict[str, Any] = {
        "type": "scatter",
        "x": _packed(series.x),
        "y": _packed(series.y),
        "name": name,
        "legendgroup": name,
    } | style
    painted = "marker" if series.kind in ("dots", "crosses", "bars") else "line"
    trace[painted] = style.get(painted, {}) | {"color": series.colour}
    trace[painted] |= {} if series.sizes is None else {"size": series.sizes.tolist()}
    rows = [f"<b>{name}</b>"] * bool(name) + ["Time (s): %{x}" if series.kind == "spikes" else quantities]
    rows += [f"{each}: %{{customdata[{place}]:.4g}}" for place, each in enumerate(series.details)]
    trace["hovertemplate"] = "<br>".join(rows) + "<extra></extra>"
    trace |= {"customdata": np.column_stack(list(series.details.values())).tolist()} if series.details else {}
    trace |= {"spikeHeight": series.width or 1} if series.kind == "spikes" else {}
    trace |= {} if series.proposals is None else {"proposals": series.proposals.tolist()}
    return trace | ({} if series.error is None else {"error_y": {"array": series.error.tolist(), "thickness": 1}})


def _heatmap(image: Image, quantities: str) -> dict[str, Any]:
    count = len(image.colours)
    steps = [[(n + side) / count, colour] for n, colour in enumerate(image.colours) for side in (0, 1)]
    classes = {"colorscale": steps, "zmin": -0.5, "zmax": count - 0.5, "opacity": 0.3, "hoverinfo": "skip"}
    tooltip = {"hovertemplate": f"{quantities}<br>{image.meaning}: %{{z:.4g}}<extra></extra>"}
    return {
        "type": "heatmap",
        "x": _packed(image.x),
        "y": _packed(image.y),
        "z": _packed(image.values, exact=False),
        "colorbar": {"title": {"text": image.meaning, "side": "right"}, "thickness": 12},
        "showscale": image.bar,
        "texttemplate": "%{z}" * image.numbered,
    } | (classes if count else _SCALES[image.scale] | tooltip)
