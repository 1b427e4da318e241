"""Run a command, then print its wall seconds, CPU seconds and peak bytes on a last line.

A child's peak memory starts from its parent's, so commands start from this small process.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)
sys.exit(os.waitstatus_to_exitcode(status))
