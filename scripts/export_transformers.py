"""Fill a folder with the full-size models and the text that benchmarks/transformers.py measures.

It needs torch, onnx and transformers 4.57, and downloads about 500 MB from the model hub.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, WhisperModel
from transformers.masking_utils import ALL_MASK_ATTENTION_FUNCTIONS

_SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TEXT = Path(__file__).parent.parent / "docs" / "design" / "architecture.md"
_TOKENS = 512
_EXPORTER = {"opset_version": 17, "dynamo": False}


def _causal_mask(
    cache_position: torch.Tensor, kv_length: int, attention_mask: torch.Tensor, **_: Any
) -> torch.Tensor:
    """The library's own uses vmap, which cannot be traced."""
    causal = torch.arange(kv_length)[None, None, None, :] <= cache_position[None, None, :, None]
    kept = causal & attention_mask[:, None, None, :]
    return torch.where(kept, torch.tensor(0.0), torch.finfo(torch.float32).min)


class _WithFlatCache(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (ids, mask, positions, *past), cache = inputs, DynamicCache()
        for index, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, index)  # This makes the layer, but also traces a Concat.
            cache.layers[index].keys, cache.layers[index].values = keys, values
        logits = self.model(ids, mask, positions, cache, use_cache=True).logits
        return logits, *[each for layer in cache.layers for each in (layer.keys, layer.values)]


def _export_smollm2(path: Path) -> None:
    ALL_MASK_ATTENTION_FUNCTIONS.register("eager", _causal_mask)
    model = AutoModelForCausalLM.from_pretrained(
        _SMOLLM2, dtype=torch.float32, attn_implementation="eager"
    )
    config = model.config
    cache = [f"{i}.{kind}" for i in range(config.num_hidden_layers) for kind in ("key", "value")]
    new, old = "sequence_length", "past_sequence_length"
    inputs = {"input_ids": {1: new}, "attention_mask": {1: f"{old} + {new}"}}
    inputs |= {"position_ids": {1: new}} | {f"past_key_values.{name}": {2: old} for name in cache}
    outputs = {"logits": {1: new}} | {f"present.{name}": {2: f"{old} + {new}"} for name in cache}
    sample = [torch.ones(2, 4).long(), torch.ones(2, 9).long(), torch.arange(5, 9).repeat(2, 1)]
    sample += [torch.zeros(2, config.num_key_value_heads, 5, config.head_dim) for _ in cache]
    torch.onnx.export(
        _WithFlatCache(model).eval(),
        tuple(sample),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes={name: {0: "batch_size"} | dims for name, dims in (inputs | outputs).items()},
        **_EXPORTER,
    )


def _export_whisper_encoder(path: Path) -> None:
    model = WhisperModel.from_pretrained("openai/whisper-tiny", attn_implementation="eager")
    torch.onnx.export(
        model.encoder.eval(),
        (torch.zeros(1, 80, 3000),),
        path,
        input_names=["input_features"],
        output_names=["last_hidden_state"],
        dynamic_axes={name: {0: "batch_size"} for name in ("input_features", "last_hidden_state")},
        **_EXPORTER,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    tokens = AutoTokenizer.from_pretrained(_SMOLLM2)(_TEXT.read_text()).input_ids
    np.save(folder / "tokens.npy", np.array(tokens[:_TOKENS], np.int64))
    minilm = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(minilm, folder / "minilm.onnx")
    with torch.no_grad():
        _export_whisper_encoder(folder / "whisper_encoder.onnx")
        _export_smollm2(folder / "smollm2.onnx")


if __name__ == "__main__":
    main()
