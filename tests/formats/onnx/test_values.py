"""Forms in which a plain reading of an ONNX node would lose digits, range or an axis."""

import numpy as np
import pytest
from small_onnx import assert_agree, left_in, model_of, normal, optimized, read, run

from xdsl_ge.interpreters import Session

F16 = np.float16
TYPES = {np.float32: "float", F16: "float16", np.float64: "double"}


def results(folder, model, **inputs):
    """As the interpreter finds them, and as onnxruntime does in the optimized file."""
    module = read(folder, model)
    assert left_in(module) == []
    return Session(module).run(inputs), run(optimized(folder, module), **inputs)


def standardized(x, axis, is_centered=True):
    x, axes = x.astype(float), tuple(range(axis % x.ndim, x.ndim))
    mean = x.mean(axes, keepdims=True) * is_centered
    inverse = 1 / np.sqrt(((x - mean) ** 2).mean(axes, keepdims=True) + 1e-5)
    return (x - mean) * inverse, mean, inverse


@pytest.mark.parametrize("dims", ["[3, 3, 4]", "[a, b, c]", "[]"])
@pytest.mark.parametrize("op", ["LayerNormalization", "RMSNormalization"])
@pytest.mark.parametrize(
    ("axis", "shape", "dtype"),
    [
        (-1, (4,), np.float32),
        (-1, (1,), np.float32),
        (-1, (), np.float64),
        (-1, (3, 1), np.float32),
        (2, (3, 3, 4), F16),
        (1, (4,), F16),
        (-2, (3, 1), np.float32),
        (0, (3, 1, 1), np.float32),
    ],
)
def test_a_norm_broadcasts_its_scale_and_bears_an_offset(tmp_path, op, dims, axis, shape, dtype):
    x, scale = normal(3, 3, 4, dtype=dtype).round() + 1000, normal(*shape, dtype=dtype)
    text = f"({TYPES[dtype]}{dims} x) => (y) {{ y = {op}<axis = {axis}>(x, g) }}"
    wanted = standardized(x, axis, op == "LayerNormalization")[0] * scale
    for got in results(tmp_path, model_of(23, text, g=scale), x=x):
        assert_agree(got, [wanted.astype(dtype)], atol=1e-3)


@pytest.mark.parametrize(
    ("dtype", "shape"), [(F16, (4,)), (np.float32, (3, 1)), (np.float64, (4,))]
)
def test_the_statistics_of_a_layer_norm_are_f32(tmp_path, dtype, shape):
    x, offset = normal(3, 4, dtype=dtype).round() + 1000, normal(*shape, dtype=dtype)
    text = f"({TYPES[dtype]}[n, 4] x) => (y, m, r) {{ y, m, r = LayerNormalization(x, g, b) }}"
    y, *statistics = standardized(x, -1)
    for got in results(tmp_path, model_of(17, text, g=np.ones(4, dtype), b=offset), x=x):
        assert_agree(got, [(y + offset).astype(dtype), *map(np.float32, statistics)])


def test_the_first_group_norm_scales_groups(tmp_path):
    x, scale = normal(2, 6, 4).round() + 1000, np.float32([[1], [10]])
    text = "(float[n, 6, 4] x) => (y) { y = GroupNormalization<num_groups = 2>(x, g, g) }"
    wanted = standardized(x.reshape(2, 2, -1), -1)[0] * scale + scale
    for got in results(tmp_path, model_of(18, text, g=scale.ravel()), x=x):
        assert_agree(got, [np.float32(wanted).reshape(x.shape)], atol=2e-3)


@pytest.mark.parametrize(
    ("body", "value", "wanted"),
    [
        ("y = Gemm<alpha = 1e-8>(x, x)", 1000, 0.02),
        ("y = Gemm<alpha = 1e5>(x, x)", 2**-10, 1e5 / 2**19),
        ("y = Gemm<alpha = 0.0, beta = 1e-8>(x, x, x)", 50000, 5e-4),
        ("y = Mean(x, x)", 60000, 60000),
        ("y = LpNormalization<p = 1>(x)", 60000, 0.5),
        ("i = Unsqueeze(x, zero) p = LpPool<kernel_shape = [1]>(i) y = Squeeze(p, zero)", 300, 300),
    ],
)
def test_f16_holds_no_factor_or_sum_on_the_way(tmp_path, body, value, wanted):
    model = model_of(17, f"(float16[2, 2] x) => (y) {{ {body} }}", zero=[0])
    for got in results(tmp_path, model, x=np.full((2, 2), value, F16)):
        assert_agree(got, [np.full((2, 2), wanted, F16)], atol=0)
        assert got[0].all()


def test_selu_keeps_onnxs_constants_in_f64(tmp_path):
    module = read(tmp_path, model_of(17, "(double[1] x) => (y) { y = Selu(x) }"))
    assert Session(module).run({"x": np.ones(1)})[0] == float(np.float32(1.05070102))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "bounds", [(0, 0.3, 0.1), (1, 0.1, -0.3), (-2.9, 0.7, 0.6), (0, 100, 0.1), (1, 0, 0.5)]
)
def test_a_float_range_is_onnxruntimes(tmp_path, bounds, dtype):
    text = f"({TYPES[dtype]} x) => (y) {{ r = Range(a, b, c) y = Mul(r, x) }}"
    model, x = model_of(17, text, **dict(zip("abc", map(dtype, bounds), strict=True))), dtype(1)
    for (got,) in results(tmp_path, model, x=np.asarray(x)):
        assert got.tolist() == run(model, x=np.asarray(x))[0].tolist()
