"""Run a command, and print its wall-clock seconds and peak memory in bytes.

This is a separate, small process because a child inherits its parent's peak memory.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start_time = time.perf_counter()
    exit_code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
    elapsed, usage = time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN)
    bytes_per_rss_unit = 1 if sys.platform == "darwin" else 1024
    print(elapsed, usage.ru_maxrss * bytes_per_rss_unit)
    sys.exit(exit_code)
