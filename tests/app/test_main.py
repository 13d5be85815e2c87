import subprocess
import sys


def test_the_service_starts_without_onnx_or_the_plotting_library():
    code = "import sys, svmd.app.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"fastapi", "matplotlib", "onnx"} == {"fastapi"}
