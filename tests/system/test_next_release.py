"""The script that records a release works on today's code."""

import subprocess
import sys

from tests.releases.replaying import check_replies, serve
from tests.support.live import ROOT


def test_the_next_release_can_be_written(tmp_path):
    release = tmp_path / "next"
    subprocess.run([sys.executable, "-m", "tests.releases.write", release], cwd=ROOT, check=True, timeout=600)
    with serve(release, tmp_path) as server:
        check_replies(release, server.ready())
