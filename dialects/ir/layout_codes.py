"""The numbers that GE gives its layouts. Bits 0-7 are the layout, 8-23 its groups, 24-27 its C0."""

from .layouts import split_layout

_LAYOUTS = """
    NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
    DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK LOOKUP_LOOKUPS LOOKUP_KEYS
    LOOKUP_VALUE LOOKUP_OUTPUT LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN
    NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G
    FORMAT_RESERVED ALL
""".split()  # noqa: SIM905

LAYOUT_NAMES = (
    *_LAYOUTS,
    *("NULL", "ND_RNN_BIAS", "FRACTAL_ZN_RNN", "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0"),
)
"""Those that have a number here, and those of later releases."""


def layout_of_code(code: int | None) -> str | None:
    if code is None or code & 0xFF >= len(_LAYOUTS):
        return None
    name, groups = _LAYOUTS[code & 0xFF], code >> 8 & 0xFFFF
    return f"{name}:{groups}" if groups else name


def code_of_layout(layout: str) -> int | None:
    name, groups = split_layout(layout)
    return _LAYOUTS.index(name) | groups << 8 if name in _LAYOUTS else None
