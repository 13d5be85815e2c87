"""`python -m svmd` is the `svmd` command."""

from svmd.app.cli import cli

if __name__ == "__main__":
    cli(prog_name="svmd")
