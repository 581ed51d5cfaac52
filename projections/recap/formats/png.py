"""Renders a fight's chart as a PNG picture, since Discord does not show SVG."""

from functools import cache
from io import BytesIO
from itertools import pairwise

lazy import pymupdf_fonts  # type: ignore[import-untyped]
lazy from PIL import Image, ImageDraw, ImageFont

from rollbook.projections.pages import get_side_colour
from rollbook.projections.recap.chart import CHART_WIDTH, Chart, ChartLine
from rollbook.projections.text.english import sanitize_text

# In pixels. Discord shows a picture at half this size or less, so the text is large.
_WIDTH, _MARGIN, _ROW_HEIGHT, _PLOT_HEIGHT = 1_100, 32, 44, 320
_PLOT_LEFT, _PLOT_RIGHT = 116, _WIDTH - _MARGIN
_FONT_SIZE, _LINE_WIDTH, _SWATCH_WIDTH = 28, 6, 48
_MAX_NAME_WIDTH, _MAX_SIDES = 700, 12

_BACKGROUND, _INK, _FAINT_INK, _GRID = "#fffdf8", "#22202b", "#5f5b6b", "#ddd8cc"
_SIDE_STYLES = (
    ("#1667b8", (1, 0)),
    ("#b84a0e", (18, 8)),
    ("#0b766e", (6, 6)),
    ("#a5308c", (30, 8)),
    ("#62700f", (12, 12)),
    ("#5a6273", (6, 14)),
)
"""The pages' colour for each side, and its dash and gap lengths, which need no colour vision."""

type _Point = tuple[float, float]


def render_chart(chart: Chart) -> bytes:
    """Return the picture of `chart`, with at most `_MAX_SIDES` of its lines."""
    lines = chart.lines[:_MAX_SIDES]
    legend = _lay_out_legend(lines)
    turning_point_y = legend[-1][1][1] + _ROW_HEIGHT
    top = turning_point_y + _ROW_HEIGHT // 2 + _LINE_WIDTH
    bottom = top + _PLOT_HEIGHT
    image = Image.new("RGB", (_WIDTH, bottom + _ROW_HEIGHT + _MARGIN // 2), _BACKGROUND)
    draw = ImageDraw.Draw(image)
    title = f"{chart.title}, by {chart.unit}" if chart.unit else chart.title
    title = _clip_text(title, _WIDTH - 2 * _MARGIN, "figbo")
    draw.text((_MARGIN, _MARGIN + 8), title, _INK, _load_font("figbo"), "lm")
    _draw_axes(draw, chart, top, bottom)
    if chart.turning_point_percent is not None:
        x, is_late = _scale_x(chart.turning_point_percent), chart.turning_point_percent > 50
        draw.line([(x, turning_point_y - 14), (x, bottom)], _INK, 2)
        label, position = "Turning point", (x + (-10 if is_late else 10), turning_point_y)
        draw.text(position, label, _INK, _load_font(), "rm" if is_late else "lm")
    for line, (name, (x, y)) in zip(lines, legend, strict=True):
        _draw_path(draw, [(x, y), (x + _SWATCH_WIDTH, y)], line.side)
        draw.text((x + _SWATCH_WIDTH + 12, y), name, _INK, _load_font(), "lm")
    # A dashed line is drawn later than a solid one, so both show where they coincide.
    for line in sorted(lines, key=lambda line: get_side_colour(line.side)):
        corners = [
            (_scale_x(100 * x / CHART_WIDTH), top + _PLOT_HEIGHT * y / 100) for x, y in line.corners
        ]
        _draw_path(draw, corners, line.side)
    image.save(output := BytesIO(), "PNG")
    return output.getvalue()


@cache
def _load_font(name: str = "figo") -> ImageFont.FreeTypeFont:
    """Load FiraGO, regular (`figo`) or bold (`figbo`). It lacks Chinese, Japanese and Korean."""
    return ImageFont.truetype(BytesIO(pymupdf_fonts.myfont(name)), _FONT_SIZE)


def _clip_text(text: str, max_width: int, font_name: str = "figo") -> str:
    """Return `text` on one line, shortened with an ellipsis if it is wider than `max_width`."""
    font, text = _load_font(font_name), " ".join(sanitize_text(text).split())
    while font.getlength(text) > max_width:
        text = f"{text[: len(text) * 9 // 10]}…"
    return text


def _lay_out_legend(lines: list[ChartLine]) -> list[tuple[str, tuple[int, int]]]:
    """Return the name and the position of each of `lines`, in rows that fit the picture."""
    legend, x, y = [], _MARGIN, _MARGIN + 8 + _ROW_HEIGHT
    for line in lines:
        name = _clip_text(line.name, _MAX_NAME_WIDTH)
        width = _SWATCH_WIDTH + 12 + round(_load_font().getlength(name))
        if x + width > _PLOT_RIGHT:
            x, y = _MARGIN, y + _ROW_HEIGHT
        legend.append((name, (x, y)))
        x += width + _MARGIN
    return legend


def _draw_axes(draw: ImageDraw.ImageDraw, chart: Chart, top: int, bottom: int) -> None:
    labels = (str(chart.max_damage), "", "0") if chart.max_damage else ("100%", "50%", "0%")
    for y, label in zip((top, (top + bottom) // 2, bottom), labels, strict=True):
        draw.line([(_PLOT_LEFT, y), (_PLOT_RIGHT, y)], _GRID, 2)
        draw.text((_PLOT_LEFT - 14, y), label, _FAINT_INK, _load_font(), "rm")
    label_end = 0.0
    for tick in chart.ticks:
        x = _scale_x(tick.percent)
        draw.line([(x, top), (x, bottom + _ROW_HEIGHT - 8)], _GRID, 2)
        if x >= label_end:
            draw.text((x + 8, bottom + 24), tick.label, _FAINT_INK, _load_font(), "lm")
            label_end = x + 8 + _load_font().getlength(tick.label)


def _scale_x(percent: float) -> float:
    return _PLOT_LEFT + (_PLOT_RIGHT - _PLOT_LEFT) * percent / 100


def _draw_path(draw: ImageDraw.ImageDraw, corners: list[_Point], side: int) -> None:
    """Draw the horizontal and vertical segments between `corners`, in the style of `side`."""
    colour, (dash_length, gap_length) = _SIDE_STYLES[get_side_colour(side) - 1]
    distance, radius = 0, _LINE_WIDTH / 2
    for (x0, y0), (x1, y1) in pairwise(corners):
        length = round(abs(x1 - x0) + abs(y1 - y0))
        for offset in range(length):
            # Each square extends past its centre, which lengthens a dash by `_LINE_WIDTH`.
            phase = (distance + offset) % (dash_length + gap_length)
            if not gap_length or phase <= dash_length - _LINE_WIDTH:
                x, y = x0 + (x1 - x0) * offset / length, y0 + (y1 - y0) * offset / length
                draw.rectangle((x - radius, y - radius, x + radius - 1, y + radius - 1), colour)
        distance += length
