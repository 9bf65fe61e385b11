"""These tests change clips as the benchmarks do."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "bench"))
