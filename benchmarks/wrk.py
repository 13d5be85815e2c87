"""Load from wrk: one request, sent again and again."""

import json
import secrets
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

NEW_ID = "<a new id here!>"  # in a body, each request replaces this with 16 random hex digits

SCRIPT = """
function init(arguments)
  wrk.method, wrk.body = "POST", io.open(arguments[1], "rb"):read("*a")
  wrk.headers["Host"] = wrk.host .. ":" .. wrk.port
  local text = wrk.format()
  local first, last = text:find(arguments[2], 1, true)
  if first then
    local head, tail = text:sub(1, first - 1), text:sub(last + 1)
    math.randomseed(tonumber(arguments[3]))
    request = function()
      return head .. string.format("%08x%08x", math.random(2^31 - 1), math.random(2^31 - 1)) .. tail
    end
  end
end
function done(summary, latency)
  local e = summary.errors
  print(string.format('[%d, %d, %d, %d]', summary.requests, summary.duration, latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Call:
    url: str
    body: bytes
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    p99_ms: float


def run_wrk(call: Call, connections: int, seconds: int) -> Load:
    """A failed, refused or timed-out request is an error, so that no failure is timed as a success."""
    with TemporaryDirectory() as folder:
        script, body = Path(folder, "post.lua"), Path(folder, "body")
        script.write_text(SCRIPT)
        body.write_bytes(call.body)
        headers = [f"--header={name}: {value}" for name, value in call.headers.items()]
        options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=10"]
        command = ["wrk", *options, *headers, f"--script={script}", call.url, "--", str(body)]
        command += [NEW_ID, str(secrets.randbits(31))]
        output = subprocess.check_output(command, text=True)
    requests, microseconds, p99, errors = json.loads(output.splitlines()[-1])
    if errors or not requests:
        raise RuntimeError(f"wrk saw {errors} errors in {requests} requests to {call.url}:\n{output}")
    return Load(requests, requests / microseconds * 1e6, p99 / 1e3)
