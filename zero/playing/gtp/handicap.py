"""The fixed handicap stones of the specification."""


def most_fixed(size: int) -> int:
    return 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9


def fixed_points(size: int, stones: int) -> list[int]:
    """Corners first, and then sides in pairs. An odd stone beyond four is in the centre."""
    near, middle = 3 if size >= 12 else 2, size // 2
    far = size - 1 - near
    corners = [(near, near), (far, far), (far, near), (near, far)]  # row and column
    sides = [(middle, near), (middle, far), (near, middle), (far, middle)]
    has_centre = stones > 4 and stones % 2
    cells = [*corners, *sides][: stones - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in cells]
