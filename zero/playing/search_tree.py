"""`zero analyze --tree`: one search as a drawing."""

import heapq
import textwrap

from zero.games.game_node import GameNode
from zero.playing.agent import ReadyAgent
from zero.reports.svg import Drawing
from zero.search.summary import ROOT, TreeSummary

MOST_NODES = 150
_ROW, _LETTER, _GAP, _MARGIN = 22, 7, 36, 16  # pixels
_MAIN, _OTHER = "#c4500a", "#8a93a0"


def draw_tree(agent: ReadyAgent, root: GameNode) -> bytes:
    """The search tree as SVG, with the root at the left. The agent must search, and the game must not be over."""
    game = agent.rules
    choice = agent.choose(root)
    tree, first = choice.tree, int(choice.move)
    assert tree is not None
    main, visits = tree.main_line(first), sum(int(tree.visits[node]) for node in tree.children(ROOT))
    kept = _most_visited(tree) | set(main)
    labels = {n: f"{game.move_names[tree.move[n]]}  n={tree.visits[n]}  {tree.value[n]:+z.2f}" for n in kept}
    box = _LETTER * max(map(len, labels.values()))

    places, rows, waiting = {}, 0, [(ROOT, 0)]
    while waiting:  # a node shares the row of its first child
        node, depth = waiting.pop()
        places[node] = (depth, rows)
        below = [child for child in tree.children(node, first if node == ROOT else None) if child in kept]
        waiting += [(child, depth + 1) for child in reversed(below)]
        rows += not below

    heading = textwrap.wrap(f"{agent.name}, {visits} simulations, after: {root.position}", 90)
    heading.append("Each box has a move, its visits, and its value for the seat that makes it. The main line is bold.")
    top = _MARGIN + _ROW * (len(heading) + 0.5)
    width = 2 * _MARGIN + max(90 * _LETTER, max(depth for depth, _ in places.values()) * (box + _GAP))
    drawing = Drawing(width, top + rows * _ROW + _MARGIN)
    for number, line in enumerate(heading):
        drawing.add("text", line, x=_MARGIN, y=_MARGIN + _ROW * (number + 0.5))
    for node in sorted(places.keys() - {ROOT}, key=main.__contains__):  # the main line lies on top
        (depth, row), colour = places[node], _MAIN if node in main else _OTHER
        x, y, from_y = _MARGIN + depth * (box + _GAP) - box, top + row * _ROW, top + places[tree.parent[node]][1] * _ROW
        thickness = 1 + 4 * float(tree.visits[node]) / visits
        path = f"M{x - _GAP} {from_y}h{_GAP / 2}V{y}H{x}"
        drawing.add("path", d=path, fill="none", stroke=colour, stroke_width=thickness)
        drawing.add("rect", x=x, y=y - 9, width=box, height=18, rx=4, fill="white", stroke=colour)
        drawing.add("text", labels[node], x=x + 6, y=y + 4, font_weight="bold" if node in main else "normal")
    return bytes(drawing)


def _most_visited(tree: TreeSummary) -> set[int]:
    kept, edge = set[int](), [(0, ROOT)]
    while edge and len(kept) <= MOST_NODES:
        kept.add(node := heapq.heappop(edge)[1])
        for child in tree.children(node):
            heapq.heappush(edge, (-tree.visits[child], child))
    return kept - {ROOT}
