"""Asks a live server about a model."""

from xml.etree import ElementTree


class Page:
    """Parsed as XML, which fails on any tag that a user's text might have opened."""

    def __init__(self, server, model):
        self.response = server.http.get(f"/models/{model['id']}/report")
        assert self.response.status_code == 200, self.response.text
        text = self.response.text
        self.main = ElementTree.fromstring(text[text.index("<main>") : text.rindex("</body>")])
        self.sections = {part.get("id"): part for part in self.main}

    def text(self, section):
        return words(self.sections[section])

    def table(self, section):
        return [list(map(words, row)) for row in self.sections[section].find(".//tbody")]


def words(element):
    return " ".join("".join(element.itertext()).split())


def call(server, model, route, **body):
    response = server.http.post(f"/models/{model['id']}/{route}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def findings(server, model):
    return {each["code"]: each for each in server.get(f"/models/{model['id']}/diagnostics")["findings"]}
