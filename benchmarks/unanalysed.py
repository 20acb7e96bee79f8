"""Runs one of the product's commands, but leaves out report.html and what is simulated for it.

    python benchmarks/unanalysed.py COMMAND [KEY=VALUE ...]

The results and the maintenance plan are those of the command itself, and come sooner.
"""

from unittest.mock import patch

from assembly_sim.__main__ import main

FINISH = "assembly_sim.reports.analysis.finish"

if __name__ == "__main__":
    with patch(f"{FINISH}._analyse", return_value={}), patch(f"{FINISH}.write_run_page"):
        main()
