"""The two themes, and the prebuilt styles that the panes paint with in any theme."""

from typing import NamedTuple

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    name="textgen-dark",
    primary="#ffa35c",
    secondary="#b48cff",
    accent="#5fd7ff",
    success="#6fdc9b",
    warning="#ffcf5c",
    error="#ff6b81",
    foreground="#e6e4ee",
    background="#121218",
    surface="#1c1c26",
    panel="#2a2a38",
)
LIGHT = Theme(
    name="textgen-light",
    primary="#c2481a",
    secondary="#6b3fc4",
    accent="#00709e",
    success="#1a7a43",
    warning="#96660a",
    error="#c22b48",
    foreground="#25232e",
    background="#fcfbf8",
    surface="#f1efe9",
    panel="#e2dfd6",
    dark=False,
)

SHADES = 24  # shade 0 is a true zero, and 1 the faintest that is not
# Lightness changes steadily along each ramp, away from the background's, so it reads in grey too.
_DARK_RAMP = ("#302060", "#6e2a85", "#b0397c", "#e8595f", "#fd9a6a", "#fcf0b2")
_LIGHT_RAMP = ("#fbe9b7", "#fdb27a", "#ef6c5e", "#b93a78", "#702a85", "#2a1660")
# Rounding those to a terminal's 256 colours would upset their order, so these are among the 256.
_RAMP_OF_256 = "5f005f 5f0087 870087 af0087 d70087 d75f5f ff5f5f ff875f ffaf5f ffd787 ffffaf"
_GLYPHS = "░▒▓█"


class BarTones(NamedTuple):
    kept: Style
    gained: Style
    lost: Style
    on_lost: Style


class Palette:
    """Making a style for each cell would cost ten times as much as painting it."""

    def __init__(self, theme: Theme, no_color: bool, only_256: bool = False) -> None:
        self.no_color = no_color
        variables = theme.to_color_system().generate()
        background, foreground = Color.parse(variables["background"]), Color.parse(variables["foreground"])
        primary, secondary, accent, success, warning = (
            Color.parse(variables[name]) for name in ("primary", "secondary", "accent", "success", "warning")
        )

        def style(colour: Color, on: Color = background, **effects: bool) -> Style:
            colour, on = (foreground, background) if no_color else (colour, on)
            return Style(color=colour.rich_color, bgcolor=on.rich_color, **effects)  # type: ignore[arg-type]

        self.text, self.strong = style(foreground), style(foreground, bold=True)
        self.muted = style(background.blend(foreground, 0.62))
        self.faint = style(background.blend(foreground, 0.3), dim=no_color)
        self.primary, self.key = style(primary), style(primary, bold=True)
        self.secondary, self.warning = style(secondary), style(warning)
        self.good = style(success, bold=no_color)
        # Bars touch their neighbours, so every other one is a little darker.
        lost, pale = background.blend(foreground, 0.2), Color(255, 255, 255)
        self.bars = [
            BarTones(style(tone), style(tone.blend(pale, 0.5)), style(lost), style(tone, lost))
            for tone in (primary, primary.blend(background, 0.18))
        ]
        self.accent = style(accent, bold=True)
        self.tints = {
            name: Style(bgcolor=background.blend(foreground if only_256 else colour, 0.16).rich_color)
            for name, colour in (("primary", primary), ("accent", accent))
        }
        hues, lightness = (25, 55, 175, 215, 265, 310, 355), 0.72 if theme.dark else 0.34
        self.clusters = [style(Color.from_hsl(hue / 360, 0.75, lightness)) for hue in hues]
        self.selected = style(primary, bold=True, reverse=True)
        self.cursor = style(accent, bold=True, reverse=True)
        self.highlight = style(success, bold=True, reverse=True)

        stops = [Color.parse(stop) for stop in (_DARK_RAMP if theme.dark else _LIGHT_RAMP)]
        self.colours = [background, *(_along(stops, shade / (SHADES - 1)) for shade in range(SHADES))]
        if only_256:
            steps = [Color.parse(f"#{code}") for code in _RAMP_OF_256.split()][:: 1 if theme.dark else -1]
            self.colours[1:] = (steps[shade * len(steps) // SHADES] for shade in range(SHADES))
        black, white = Color(16, 12, 24), Color(250, 246, 255)
        graded = (style(black if on.brightness > 0.5 else white, on) for on in self.colours[1:])
        self.cells = [self.faint, *graded]
        self.swatches = [style(colour) for colour in self.colours]
        self.glyphs = [" ", *(_GLYPHS[shade * len(_GLYPHS) // SHADES] for shade in range(SHADES))]
        # Text takes the part of the ramp that can be read against the background.
        low = 0.42 if theme.dark else 0.46
        self.words = [
            style(_along(stops, low + (1 - low) * shade / SHADES), bold=no_color and shade > SHADES * 0.75,
                  italic=no_color and shade < SHADES * 0.35)
            for shade in range(SHADES + 1)
        ]  # fmt: skip
        self.colours += [accent, success]
        self._halves: dict[tuple[int, int], Style] = {}

    CURSOR, HIGHLIGHT = SHADES + 1, SHADES + 2  # as shades, for `halves`

    def marked(self, mark: int, shade: int) -> Style:
        """The cursor's or the highlight's colour on a shade."""
        return self.strong if self.no_color else self.halves(mark, shade)

    def halves(self, upper: int, lower: int) -> Style:
        """For `▀`: two shades in one cell."""
        if (upper, lower) not in self._halves:
            colours = self.colours[upper].rich_color, self.colours[lower].rich_color
            self._halves[upper, lower] = Style.from_color(*colours)
        return self._halves[upper, lower]


def _along(stops: list[Color], share: float) -> Color:
    index = min(int(share * (len(stops) - 1)), len(stops) - 2)
    return stops[index].blend(stops[index + 1], share * (len(stops) - 1) - index)


_PALETTES: dict[tuple[str, bool, bool], Palette] = {}


def palette_for(theme: Theme, no_color: bool, only_256: bool = False) -> Palette:
    if (key := (theme.name, no_color, only_256)) not in _PALETTES:
        _PALETTES[key] = Palette(theme, no_color, only_256)
    return _PALETTES[key]
