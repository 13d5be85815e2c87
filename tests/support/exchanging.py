"""Exporting and importing through a server, and asking a model everything."""

import numpy as np


def blobs(labels, n=90, width=4, seed=0):
    """Classes that overlap, and first appear in the order given."""
    random = np.random.default_rng(seed)
    y = np.arange(n) % len(labels)
    X = random.normal(size=(len(labels), width))[y] + random.normal(size=(n, width))
    return X.round(4), [labels[own] for own in y]


def libsvm_text(X, y, first=1):
    rows = (" ".join(f"{at}:{v}" for at, v in enumerate(x, first) if v) for x in np.asarray(X).tolist())
    return "".join(f"{label} {row}\n" for label, row in zip(y, rows, strict=True))


def customers(n=80):
    """A column of every kind, with gaps and a rare category."""
    random, words = np.random.default_rng(0), ["late", "fine", "broken", "good", "slow", "cheap", "again"]
    return [
        {
            "age": None if row % 17 == 3 else int(random.integers(20, 60)) + 9 * (row % 3),
            "plan": "gold" if row == 5 else str(random.choice(["basic", "plus", "é<b>"])),
            "joined": f"2024-0{random.integers(1, 10)}-1{random.integers(10)}",
            "note": " ".join(random.choice(words[row % 3 :], 6)),
            "risk": ["low", "mid", "<script>high"][row % 3],
        }
        for row in range(n)
    ]


def export(server, model, file_format="svmd"):
    response = server.http.get(f"/models/{model['id']}/export", params={"format": file_format})
    assert response.status_code == 200, response.text
    return response.content


def try_import(server, file, range_file=None, headers=None, **fields):
    files = {"file": ("model", file)} | ({"range_file": ("range", range_file)} if range_file else {})
    return server.http.post("/models/import", files=files, data=fields, headers=headers)


def imported(server, file, range_file=None, **fields):
    response = try_import(server, file, range_file, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def ask_everything(server, model, rows, labels, report=True):
    """The response of every route. `rows` is X or records, and `labels` what evaluating them needs."""
    base, http, has_pairs = f"/models/{model['id']}", server.http, bool(model["classes"])
    pages = ["diagnostics", "margins", "support-vectors", "weights", *["report"] * report]
    return {page: http.get(f"{base}/{page}") for page in pages} | {
        "predict": http.post("/predict", json={"model_id": model["id"], "include_pairs": has_pairs} | rows),
        "explain": http.post(f"{base}/explain", json={key: own[:1] for key, own in rows.items()}),
        "evaluate": http.post(f"{base}/evaluate", json=rows | labels),
    }
