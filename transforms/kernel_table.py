"""Which TransData kernels a chip has."""

from collections.abc import Iterable

from xdsl.utils.exceptions import PassFailedException

from ..dialects.layouts import split_layout
from ..dialects.types import TensorType

_ASCEND_910B = {
    "NCHW": "NHWC HWCN NC1HWC0 NC1HWC0_C04 FRACTAL_Z FRACTAL_Z_C04",
    "NHWC": "NCHW HWCN NC1HWC0 NC1HWC0_C04 FRACTAL_Z_C04",
    "HWCN": "NCHW NHWC NC1HWC0_C04 FRACTAL_Z FRACTAL_Z_C04 C1HWNCoC0",
    "CHWN": "NCHW NHWC HWCN",
    "ND": "FRACTAL_NZ FRACTAL_Z-8",
    "NC1HWC0": "NCHW NHWC FRACTAL_Z",
    "FRACTAL_Z": "NCHW HWCN FRACTAL_Z",
    "FRACTAL_Z_C04": "NCHW",
    "FRACTAL_NZ": "ND NC1HWC0",
    "C1HWNCoC0": "HWCN",
    "DHWCN": "FRACTAL_Z_3D",
    "NCDHW": "NDC1HWC0 FRACTAL_Z_3D",
    "NDHWC": "NDC1HWC0 FRACTAL_Z_3D",
    "NDC1HWC0": "NCDHW NDHWC",
    "FRACTAL_Z_3D": "NCDHW NDHWC DHWCN FRACTAL_Z_3D",
}

DEVICE_KERNELS = tuple(
    f"{source}-{target}" for source, targets in _ASCEND_910B.items() for target in targets.split()
)
"""Each kernel is `SOURCE-TARGET`, or `SOURCE-TARGET-BITS` if it takes one element width only."""


class KernelTable:
    def __init__(self, kernels: Iterable[str]) -> None:
        self._kernels = frozenset(kernel.upper() for kernel in kernels)
        for kernel in sorted(self._kernels):
            parts = kernel.split("-")
            if not all(parts) or not (len(parts) == 2 or (len(parts) == 3 and parts[2].isdigit())):
                raise PassFailedException(f"a kernel is written like NHWC-NC1HWC0, not '{kernel}'")

    def converts(self, source: TensorType, target: TensorType) -> bool:
        pair = f"{split_layout(source.layout)[0]}-{split_layout(target.layout)[0]}".upper()
        return pair in self._kernels or f"{pair}-{source.dtype.bits}" in self._kernels
