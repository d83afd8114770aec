import pytest
from contract import check_source


@pytest.mark.parametrize("kind", ["gpt2", "llama", "mamba"])
def test_pretrained_models(causal, kind):
    check_source(f"hf:{causal(kind)}", "The lamp")
