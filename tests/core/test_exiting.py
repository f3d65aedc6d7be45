import subprocess
import sys

ABANDONED = """
import threading, time
from athena_r1.core.exiting import native_call

def work():
    while True:
        with native_call():
            print("in", flush=True)
            began.set()
            time.sleep(0.1)
            print("out", flush=True)

began = threading.Event()
threading.Thread(target=work, daemon=True).start()
began.wait()
"""


def test_the_exit_waits_for_a_native_call_and_lets_no_other_begin():
    lines = subprocess.check_output([sys.executable, "-c", ABANDONED], text=True).split()
    assert lines.count("in") == lines.count("out") > 0
