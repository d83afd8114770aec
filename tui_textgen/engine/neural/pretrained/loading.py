"""Loading a causal language model from Hugging Face."""

from typing import Any

import numpy as np
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.local import LocalModel
from tui_textgen.engine.llm.subwords import Subwords, SubwordTokenizer
from tui_textgen.engine.neural.hub import Checkpoint, wrapped_errors
from tui_textgen.engine.neural.pretrained.codec import TransformersCodec
from tui_textgen.engine.neural.pretrained.devices import find_device
from tui_textgen.engine.neural.pretrained.limits import context_window
from tui_textgen.engine.neural.pretrained.packing import pack_linear_layers
from tui_textgen.engine.neural.pretrained.runner import TransformersRunner
from tui_textgen.engine.progress import Progress, silent


def load_pretrained(name: str, progress: Progress = silent, device: str | None = None) -> LocalModel:
    if name.lower().endswith(".gguf"):
        raise TextgenError(f"{name} is a GGUF file. Download it if need be, and give its path without hf:.")
    target = find_device(device)
    checkpoint = Checkpoint(name, progress)
    config = checkpoint.config
    model_type = config.model_type
    # AutoModelForCausalLM would also open BERT, or half of BART, and give nonsense.
    masked = any(built.endswith("MaskedLM") for built in config.architectures or ())
    if model_type not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or config.is_encoder_decoder or masked:
        raise TextgenError(
            f"{name} is a {(config.architectures or [model_type])[0]}, not a causal language model, "
            "so it cannot continue a prompt. Try hf:distilbert/distilgpt2."
        )
    checkpoint.fetch_chat_template()
    codec = TransformersCodec(checkpoint)
    network = checkpoint.load(transformers.AutoModelForCausalLM)
    progress("Loading the model", 0.7)
    with wrapped_errors(name):
        return _model_of(name, network.to(target), codec)


def _model_of(name: str, network: Any, codec: TransformersCodec) -> LocalModel:
    config, tokenizer = network.config.get_text_config(), codec.tokenizer
    settings, size = getattr(network, "generation_config", config), min(config.vocab_size, codec.size)

    def valid_ids(*named: Any) -> list[int]:
        found = [int(token) for each in named if each is not None for token in np.atleast_1d(each)]
        return [token for token in dict.fromkeys(found) if 0 <= token < size]

    ends = valid_ids(settings.eos_token_id, tokenizer.eos_token_id, tokenizer.sep_token_id)
    if not ends:
        raise TextgenError(f"{name} has no token that ends a text. Choose another model.")
    start, fallback = valid_ids(settings.bos_token_id), valid_ids(tokenizer.bos_token_id)
    subwords = Subwords(codec, config.vocab_size, ends, start[:1], fallback)
    parameters, window = int(network.num_parameters()), context_window(network)
    if network.device.type == "cpu":
        pack_linear_layers(network)
    runner = TransformersRunner(name, network, subwords.to_model_ids[-4:])
    model = LocalModel(name, SubwordTokenizer.of(subwords, window), runner, parameters)
    model.runtime, model.own_settings = "transformers", {} if settings is config else settings.to_diff_dict()
    return model
