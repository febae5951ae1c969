"""Running a script in a new process."""

import os
import subprocess
import sys


def run_python(script, **environment):
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run


def python(script, **environment):
    """What the script prints."""
    return run_python(script, **environment).stdout.strip()
