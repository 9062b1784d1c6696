import pytest
import torch
from pinned import FILE, RUNS, final_weights
from safetensors.numpy import load_file


@pytest.mark.parametrize("name", RUNS)
def test_the_final_weights_are_the_pinned_ones(name):
    pinned = {key: w for key, w in load_file(FILE).items() if key.startswith(f"{name}/")}
    torch.testing.assert_close(final_weights(name), pinned, atol=1e-6, rtol=1e-6)
