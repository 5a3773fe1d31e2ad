"""How far the onnx package is believed. Some of its bodies and shapes are not what runtimes give.

`tests/formats/test_onnx_trusted.py` holds each op here to onnxruntime.
"""

BODIES = frozenset({
    "Attention", "BlackmanWindow", "CenterCropPad", "HammingWindow", "HannWindow",
    "NegativeLogLikelihoodLoss", "RotaryEmbedding", "SoftmaxCrossEntropyLoss",
})  # fmt: skip
"""The ops that are read as the function that defines them."""

SHAPES = frozenset({
    "Bernoulli", "Cast", "DequantizeLinear", "Det", "DynamicQuantizeLinear", "GatherND",
    "GridSample", "Hardmax", "MatMulInteger", "Multinomial", "NonMaxSuppression", "QLinearMatMul",
    "QuantizeLinear", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike",
    "RoiAlign", "ScatterND", "TensorScatter",
})  # fmt: skip
"""The ops whose inferred shapes a FrameworkOp takes."""

RANKS = frozenset({
    "AveragePool", "Col2Im", "ConvInteger", "ConvTranspose", "DFT", "GRU", "LSTM", "LpPool",
    "MaxPool", "MaxUnpool", "Pad", "QLinearConv", "RNN", "Resize", "STFT", "Slice", "Unique",
})  # fmt: skip
"""The ops of whose inferred shapes it takes only the rank."""
