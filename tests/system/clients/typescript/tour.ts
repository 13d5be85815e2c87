// Uses the generated types as a user would. Arguments: the URL, a key and pets.csv.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./svmd.js";

type Job = components["schemas"]["Job"];

const [baseUrl, key, pets] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const X = [[0, 0], [1, 1], [2, 2], [3, 3]];
const noWait = { query: { wait: 0 } };

// The generator types a file as a string, so the body holds its name and the form gets its bytes.
function asForm({ file, ...fields }: { file: string }): FormData {
  const form = new FormData();
  form.append("file", new Blob([readFileSync(file)]), file);
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) form.append(name, String(each));
  }
  return form;
}

async function finished({ data: job, error }: { data?: Job; error?: unknown }) {
  assert.ok(job, JSON.stringify(error));
  if (job.status === "queued" || job.status === "running") {
    const params = { path: { job_id: job.id }, query: { wait: 5 } };
    return finished(await client.GET("/jobs/{job_id}", { params }));
  }
  assert.ok(job.model, JSON.stringify(job.error));
  return job.model;
}

// From JSON. Labels come back with the type that they were sent with.
for (const [no, yes] of [["no", "yes"], [0, 1], ["0", "1"], [false, true]]) {
  const line = await finished(
    await client.POST("/train", { params: noWait, body: { X, y: [no, no, yes, yes], kernel: "linear", C: 10 } }),
  );
  const { data: answer } = await client.POST("/predict", { body: { model_id: line.id, X: [[0, 1], [2, 1.5]] } });
  assert.deepEqual(answer?.predictions, [no, yes]);
  assert.deepEqual(answer?.inside_margin, [false, true]);

  const { data: diagnostics } = await client.GET("/models/{model_id}/diagnostics", {
    params: { path: { model_id: line.id } },
  });
  const margin: number | null | undefined = diagnostics?.machines[0].margin;
  assert.ok(margin && Math.abs(margin - Math.SQRT1_2) < 1e-3);
}

// The two options that have more than one type.
const weighted = await finished(
  await client.POST("/train", { body: { X, y: [0, 0, 1, 1], gamma: 0.5, class_weight: { "1": 3 } } }),
);
assert.equal(weighted.parameters.class_weight?.["1"], 3);

// From a file.
const table = await finished(
  await client.POST("/train/file", {
    params: noWait,
    body: { file: pets, target: "kind", tune: true, folds: 2, C_grid: [1, 10], gamma_grid: [0.5] },
    bodySerializer: asForm,
  }),
);
assert.deepEqual(table.features, ["weight", "coat"]);
assert.equal(table.tuning?.cells.length, 2);
const { data: answer } = await client.POST("/predict", {
  body: { model_id: table.id, records: [{ weight: 26, coat: "long" }] },
});
assert.deepEqual(answer?.predictions, ["dog"]);
const { data: scored } = await client.POST("/predict/file", {
  body: { file: pets, model_id: table.id },
  bodySerializer: asForm,
  parseAs: "text",
});
assert.ok(scored?.includes("3.1,short,cat,cat,"));

// @ts-expect-error: the types know the kernels
const refused = await client.POST("/train", { body: { X, y: [0, 0, 1, 1], kernel: "rfb" } });
assert.equal(refused.response.status, 422);
// @ts-expect-error: a record is an object
const flat = await client.POST("/predict", { body: { model_id: table.id, records: [26] } });
assert.equal(flat.response.status, 422);
const { error: problem } = await client.POST("/predict", { body: { model_id: weighted.id, X: [[1, 2, 3]] } });
assert.deepEqual([problem?.status, problem?.code], [422, "wrong_feature_count"]);
console.log("The tour is complete.");
