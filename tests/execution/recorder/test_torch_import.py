"""PyTorch is too large for CI, so the notebook writes a module with the same public names."""

from engine import printed, run

STAND_IN = """%%writefile torch.py
from types import SimpleNamespace
seeds = []
manual_seed = seeds.append
class DataLoader:
    num_workers, timeout = 2, 5
    def __iter__(self):
        return iter([self.num_workers, self.timeout])
utils = SimpleNamespace(data=SimpleNamespace(DataLoader=DataLoader))
"""
USE = "import torch\nloader = torch.DataLoader()\nprint(torch.seeds, list(loader), loader.num_workers)"


def test_it_is_seeded_and_loads_without_workers():
    assert printed(run(STAND_IN, USE).cells[1]) == "[0] [0, 0] 2\n"
