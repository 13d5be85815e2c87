// Points to start from. A point is `{ x, y, side }`, where side is its class, 0 or 1.

import { TASKS } from "./tasks.js";

const { abs, cos, sin, PI } = Math;

// Each returns the position at fraction `t` along a class's shape, and the noise.
const SHAPES = {
  classification: {
    Moons: (t, side) => (side
      ? [0.26 - 0.52 * cos(PI * t), 0.12 - 0.58 * sin(PI * t), 0.075]
      : [0.52 * cos(PI * t) - 0.26, 0.58 * sin(PI * t) - 0.12, 0.075]),
    Blobs: (t, side) => (side ? [0.36, 0.17, 0.2] : [-0.36, -0.17, 0.2]),
    Rings: (t, side) => [(side ? 0.18 : 0.62) * cos(2 * PI * t), (side ? 0.16 : 0.52) * sin(2 * PI * t), 0.06],
    Corners(t, side) {
      const across = t < 0.5 ? -1 : 1;
      return [0.42 * across, (side ? 0.33 : -0.33) * across, 0.14];
    },
  },
  regression: {
    Wave: (t) => [1.7 * t - 0.85, 0.4 * sin(2 * PI * t), 0.06],
    Line: (t) => [1.6 * t - 0.8, 0.8 * t - 0.4, 0.08],
    Valley: (t) => [1.7 * t - 0.85, abs(1.8 * t - 0.9) - 0.45, 0.05],
    Step: (t) => [1.7 * t - 0.85, t < 0.5 ? -0.3 : 0.3, 0.05],
  },
  anomaly: {
    Cloud: () => [0, 0, 0.24],
    Islands: (t) => (t < 0.5 ? [-0.48, -0.22, 0.13] : [0.48, 0.22, 0.13]),
    Ring: (t) => [0.62 * cos(2 * PI * t), 0.5 * sin(2 * PI * t), 0.06],
  },
};
const IN_ALL = 72;

export function presetNames(task) {
  return Object.keys(SHAPES[task]);
}

export function preset(task, name = presetNames(task)[0]) {
  const normal = normals();
  const sides = TASKS[task].classes ? [0, 1] : [0];
  const each = IN_ALL / sides.length;
  return sides.flatMap((side) => Array.from({ length: each }, (_, index) => {
    const [x, y, stray] = SHAPES[task][name]((index + 0.5) / each, side);
    return { x: x + stray * normal(), y: y + stray * normal(), side };
  }));
}

/** Seeded, so that a preset never changes. A sum of three uniforms avoids outliers. */
function normals() {
  let state = 2024;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return () => 2 * (uniform() + uniform() + uniform() - 1.5);
}
