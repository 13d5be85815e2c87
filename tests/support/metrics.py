"""Reads a server's /metrics."""

from prometheus_client.parser import text_string_to_metric_families


def scrape(server):
    response = server.http.get("/metrics")
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    return [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]


def value(server, metric, **labels):
    found = [each for each in scrape(server) if each.name == metric and labels.items() <= each.labels.items()]
    return sum(each.value for each in found) if found else None
