"""Pictures for the tests."""

from PIL import Image, ImageDraw

COLOURS = {"red": (220, 30, 30), "green": (30, 190, 40), "blue": (30, 50, 220), "yellow": (240, 220, 20)}
SIDES = ("left", "right")


def drawn(colour, side, rng):
    """A ball on grey, in one half of the picture."""
    picture = Image.new("RGB", (64, 64), (rng.randrange(120, 140),) * 3)
    x, y = rng.randrange(6) + 34 * SIDES.index(side), rng.randrange(40)
    ImageDraw.Draw(picture).ellipse((x, y, x + 24, y + 24), COLOURS[colour])
    return picture
