"""The colours and shapes of groups, in figures and on the explorer page alike."""

# After Okabe and Ito's set for colour-blind readers, with its yellow and black replaced to suit small dots.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A5CC7", "#8C8C2B"]
SHAPES = ["circle", "diamond", "square", "triangle-up", "triangle-down"]
MOST_GROUPS = len(COLOURS) * len(SHAPES)
BLUE, ORANGE, RED = COLOURS[0], COLOURS[1], COLOURS[5]
INK, MUTED, FAINT = "#1F2933", "#5F6B7A", "#DDE2E8"


def look(group: int) -> tuple[str, str]:
    """A colour and a shape. `MOST_GROUPS` pass before a pair comes again."""
    return COLOURS[group % len(COLOURS)], SHAPES[group % len(SHAPES)]
