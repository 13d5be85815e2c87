from tests.support.live import LINE, problem


def test_a_name_means_its_newest_version_at_once(server):
    for version in (1, 2, 3):
        model = server.train(name="fresh")
        assert model["version"] == version
        assert server.predict("fresh", [[0, 0]])["model_id"] == model["id"]
    page = server.get("/models", name="fresh", limit=2)
    assert (page["total"], [item["version"] for item in page["items"]]) == (3, [3, 2])
    assert server.predict("fresh@2", [[0, 0]])["model_id"] == page["items"][1]["id"]
    assert server.get("/models/fresh") == model


def test_deleting_frees_the_model_but_never_its_version(server):
    first, second = server.train(name="gone"), server.train(name="gone")
    for reference in ("gone", "gone@2", second["id"]):
        server.http.post("/predict", json={"model_id": reference, "X": [[0, 0]]})
    assert "gone@2" in problem(server.http.delete("/models/gone"), 422, "version_required")["detail"]
    assert server.http.delete("/models/gone@2").json() == second

    for reference in ("gone@2", second["id"]):
        problem(
            server.http.post("/predict", json={"model_id": reference, "X": [[0, 0]]}), 404, "model_not_found"
        )
    problem(server.http.delete(f"/models/{second['id']}"), 404, "model_not_found")
    assert server.sql(f"SELECT * FROM chunks WHERE owner_id = '{second['id']}'") == []
    assert server.predict("gone", [[0, 0]])["model_id"] == first["id"]
    assert server.train(name="gone")["version"] == 3


def test_jobs_that_end_together_get_their_own_versions(server):
    jobs = [server.submit(LINE | {"name": "crowd"}) for _ in range(8)]
    versions = [server.get(f"/jobs/{job}", wait=60)["model"]["version"] for job in jobs]
    assert sorted(versions) == list(range(1, 9))


def test_a_model_in_a_newer_format_is_refused(server):
    model = server.train()
    server.sql(f"UPDATE models SET format = 99 WHERE id = '{model['id']}'")
    problem(server.http.get(f"/models/{model['id']}/diagnostics"), 500, "unknown_model_format")
