"""Setting an alias, and finding which model a reference resolves to."""


def point(server, reference, alias="production"):
    response = server.http.put(f"/models/{reference}/aliases/{alias}")
    assert response.status_code == 200, response.text
    return response.json()


def resolve(server, reference):
    return server.predict(reference, [[0, 0]])["model_id"]
