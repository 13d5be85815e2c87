"""Reads the body and the warnings of a server's reply."""

import json


def succeeded(response):
    assert response.status_code == 200, response.text
    return response.json()


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


def messages(reply):
    """Each warning's message, by its code."""
    return {warning["code"]: warning["message"] for warning in reply["warnings"]}


def header_messages(response):
    """As `messages`, for a reply that is a file."""
    return messages({"warnings": json.loads(response.headers["svmd-warnings"])})
