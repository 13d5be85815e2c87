// A dataset's title, and a suggested name for its model.

const MAX_NAME_LENGTH = 64;

export function datasetTitle({ id, name }) {
  return name ?? `Dataset ${id.slice(-8)}`;
}

/** "2024 Données clients.csv.gz" gives "donnees-clients", since a model's name is ASCII and starts with a letter. */
export function suggestName(datasetName) {
  const stem = (datasetName ?? "").replace(/\.\w+(\.gz)?$/, "").normalize("NFKD").replace(/\p{M}/gu, "");
  const words = stem.toLowerCase().replace(/^[^a-z]+/, "").match(/\w+/g) ?? ["model"];
  return words.join("-").slice(0, MAX_NAME_LENGTH);
}
