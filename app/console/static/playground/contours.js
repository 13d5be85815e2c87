// Contour lines of a grid, by marching squares.

/** An SVG path of the places where `grid[i][j]`, the value at (axis[j], axis[i]), equals `level`. */
export function contour(axis, grid, level) {
  const lines = new Map(); // from an edge that a line enters a cell by, to the edge that it leaves by
  const places = new Map();
  const size = axis.length;

  function crossing([i, j], [k, l]) {
    const edge = (i + k) * 2 * size + j + l;
    const share = (level - grid[i][j]) / (grid[k][l] - grid[i][j]);
    const between = (from, to) => (axis[from] + share * (axis[to] - axis[from])).toFixed(4);
    places.set(edge, `${between(j, l)} ${between(i, k)}`);
    return edge;
  }

  for (let i = 0; i < size - 1; i++) {
    for (let j = 0; j < size - 1; j++) {
      const corners = [[i, j], [i, j + 1], [i + 1, j + 1], [i + 1, j]];
      const above = corners.map(([k, l]) => grid[k][l] > level);
      for (let side = 0; side < 4; side++) {
        if (above[side] || !above[(side + 1) % 4]) continue;
        let exit = side + 1;
        while (above[(exit + 1) % 4]) exit++;
        lines.set(...[side, exit].map((at) => crossing(corners[at % 4], corners[(at + 1) % 4])));
      }
    }
  }
  return joined(lines).map((edges) => `M${edges.map((edge) => places.get(edge)).join("L")}`).join("");
}

/** Joins the segments, or dashes would restart on each. Open lines come first, then loops. */
function joined(lines) {
  const exits = new Set(lines.values());
  const starts = [...lines.keys()].sort((a, b) => exits.has(a) - exits.has(b));
  return starts.flatMap((start) => {
    const edges = [start];
    for (let at = start; lines.has(at); at = edges.at(-1)) {
      edges.push(lines.get(at));
      lines.delete(at);
    }
    return edges.length > 1 ? [edges] : [];
  });
}
