"""API replicas and worker nodes, which share nothing but the database's URL."""

from .live import Worker, on_both_databases


@on_both_databases
def test_a_worker_trains_for_a_replica(launch):
    api, worker = launch(workers=0), launch(Worker)
    worker.ready()
    model = api.ready().train(name="a")
    assert api.predict("a", [[0, 0]])["model_id"] == model["id"]
    assert api.sql("SELECT name FROM models") == [("a",)]
