// Points to start from. A point is `{ x, y, side }`, where side is its class, 0 or 1.

const { cos, sin, PI } = Math;

// Each returns the position at fraction `t` along a class's shape, and the noise.
const SHAPES = {
  Moons: (t, side) => (side
    ? [0.26 - 0.52 * cos(PI * t), 0.12 - 0.58 * sin(PI * t), 0.075]
    : [0.52 * cos(PI * t) - 0.26, 0.58 * sin(PI * t) - 0.12, 0.075]),
  Blobs: (t, side) => (side ? [0.36, 0.17, 0.2] : [-0.36, -0.17, 0.2]),
  Rings: (t, side) => [(side ? 0.18 : 0.62) * cos(2 * PI * t), (side ? 0.16 : 0.52) * sin(2 * PI * t), 0.06],
  Corners(t, side) {
    const across = t < 0.5 ? -1 : 1;
    return [0.42 * across, (side ? 0.33 : -0.33) * across, 0.14];
  },
};
const EACH = 36;

export const PRESETS = Object.keys(SHAPES);

export function preset(name) {
  const normal = normals();
  return [0, 1].flatMap((side) => Array.from({ length: EACH }, (_, index) => {
    const [x, y, stray] = SHAPES[name]((index + 0.5) / EACH, side);
    return { x: x + stray * normal(), y: y + stray * normal(), side };
  }));
}

/** Seeded, so that a preset never changes. A sum of three uniforms avoids outliers. */
function normals() {
  let state = 2024;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return () => 2 * (uniform() + uniform() + uniform() - 1.5);
}
