"""A server that gets a request or a signal, or meets a fault, while it starts."""

from tests.support.live import LINE, Server, eventually


def test_a_training_sent_as_the_port_opens_succeeds(launch):
    server = launch(Server).listening()
    assert server.predict(server.train(LINE)["id"], [[3, 3]])["predictions"] == [1]


def test_a_server_that_is_stopped_as_its_port_opens_leaves_in_order(launch):
    server = launch(Server).listening()
    server.process.terminate()
    eventually(lambda: server.process.poll() is not None)
    assert (server.process.returncode, server.sql("SELECT id FROM nodes")) == (0, [])
    assert "Traceback" not in server.log()


def test_a_server_whose_queue_cannot_start_exits(launch):
    first = launch(Server, workers=0).ready()
    first.close()
    first.sql("DROP TABLE nodes")
    server = launch(Server)
    assert server.process.wait(60) == 1
    assert "no such table: nodes" in server.log().splitlines()[-1]
