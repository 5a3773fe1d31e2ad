"""The conversions for which a chip has a device kernel."""

from functools import lru_cache

from xdsl.utils.exceptions import PassFailedException

from ..dtypes import DTYPE_BY_SPELLING
from ..ir.layouts import split_layout
from ..ir.types import TensorType
from .target import Target

_ASCEND_910B = {
    "f16 f32 i8 i16 i32 i64 ui8 ui16 ui32 ui64": """
        NCHW-NHWC NCHW-HWCN NHWC-NCHW NHWC-HWCN HWCN-NCHW HWCN-NHWC CHWN-NCHW CHWN-NHWC CHWN-HWCN
    """,
    "bf16 f16 f32 i8 i32 ui8 ui32": """
        NCHW-NC1HWC0 NHWC-NC1HWC0 NC1HWC0-NCHW NC1HWC0-NHWC NC1HWC0-FRACTAL_Z
        NCHW-FRACTAL_Z HWCN-FRACTAL_Z FRACTAL_Z-NCHW FRACTAL_Z-HWCN
        ND-FRACTAL_NZ FRACTAL_NZ-ND FRACTAL_NZ-NC1HWC0
        NCDHW-NDC1HWC0 NDHWC-NDC1HWC0 NDC1HWC0-NCDHW NDC1HWC0-NDHWC
        NCDHW-FRACTAL_Z_3D NDHWC-FRACTAL_Z_3D DHWCN-FRACTAL_Z_3D
        FRACTAL_Z_3D-NCDHW FRACTAL_Z_3D-NDHWC FRACTAL_Z_3D-DHWCN
    """,
    "ui16": "NCHW-NC1HWC0 NHWC-NC1HWC0 NC1HWC0-NCHW",
    "i16": "NC1HWC0-NCHW",
    "bf16 f16 f32 i16 i32 ui16 ui32": "FRACTAL_Z-FRACTAL_Z FRACTAL_Z_3D-FRACTAL_Z_3D",
    "f16 f32 i32 ui16": "HWCN-C1HWNCoC0 C1HWNCoC0-HWCN",
    "f16 f32": "NCHW-NC1HWC0_C04 NHWC-NC1HWC0_C04 HWCN-NC1HWC0_C04",
    "bf16 f16": "NCHW-FRACTAL_Z_C04 HWCN-FRACTAL_Z_C04",
    "f16": "NHWC-FRACTAL_Z_C04",
    "f32": "FRACTAL_Z_C04-NCHW",
    "i8 ui8": "ND-FRACTAL_Z",
}
"""By element types, the conversions that take them."""

DEVICE_KERNELS = tuple(
    f"{pair}-{dtype}"
    for dtypes, pairs in _ASCEND_910B.items()
    for pair in pairs.split()
    for dtype in dtypes.split()
)
"""Each is `SOURCE-TARGET`, with `-TYPE` or `-BITS` if it takes only such elements."""

_ELEMENT_TYPES = frozenset(spelling.upper() for spelling in DTYPE_BY_SPELLING)


class DeviceKernels:
    def __init__(self, kernels: tuple[str, ...], target: Target | None = None) -> None:
        """Kernels that a user names count on any chip. The default ones are those of 910B."""
        if kernels is DEVICE_KERNELS and target is not None and target.family != "910B":
            kernels = ()
        self._kernels = _checked(tuple(kernels))

    def converts(self, source: TensorType, target: TensorType) -> bool:
        pair = f"{split_layout(source.layout)[0]}-{split_layout(target.layout)[0]}"
        entries = pair, f"{pair}-{source.dtype.spelling}", f"{pair}-{source.dtype.bits}"
        return not self._kernels.isdisjoint(map(str.upper, entries))


@lru_cache(maxsize=8)  # Passes ask again for each subgraph.
def _checked(kernels: tuple[str, ...]) -> frozenset[str]:
    for kernel in kernels:
        parts = kernel.upper().split("-")
        has_elements = len(parts) == 3 and (parts[2].isdigit() or parts[2] in _ELEMENT_TYPES)
        if not all(parts) or not (len(parts) == 2 or has_elements):
            examples = "NHWC-NC1HWC0 or NHWC-NC1HWC0-f16"
            raise PassFailedException(f"a device kernel is written like {examples}, not '{kernel}'")
    return frozenset(kernel.upper() for kernel in kernels)


def no_device_kernel(source: TensorType, target: TensorType) -> str:
    """The reason that a pass gives for declining."""
    layouts = f"{source.layout} to {target.layout}"
    return f"no device kernel converts {layouts} in {source.dtype.spelling}"
