"""Print dialects/targets/kernels.txt, from a list of Huawei's kernels with one JSON row a line.

python scripts/make_kernel_table.py ../shared/ops/kernels.jsonl > dialects/targets/kernels.txt
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from xdsl_ge.dialects.targets.tables import as_row, spelled

CHIPS = ("any", "ascend310b", "ascend310p", "ascend910b", "ascend950")
OLDER_NAMES = {"ascend910_95": "ascend950"}
UNLISTED = {
    # From Ascend/op-plugin's torch_npu-npu_rotary_mul.md. The chip has no bf16.
    ("ascend310p", "RotaryMul"): [f"{x},{x},{x}>{x}" for x in ("f16", "f32")],
    # From ops-transformer's fused_infer_attention_score_def.cpp, without quantization.
    ("ascend950", "FusedInferAttentionScore"): [
        f"{x},{x},{x},{x},bool/i8/ui8,i64,i64>{x},f32" for x in ("f16", "bf16")
    ],
}


def table_text(path):
    rows = defaultdict(list)
    for row in map(json.loads, Path(path).read_text().splitlines()):
        rows[OLDER_NAMES.get(row["chip"], row["chip"]), row["op"]].append(row)
    lines = []
    for chip in CHIPS:
        lines.append(f"[{chip}]")
        for op in sorted(op for own, op in {*rows, *UNLISTED} if own == chip):
            # A list of binaries often has one type for each width, so it counts last.
            listed = [row for row in rows[chip, op] if row["kind"] != "binary"] or rows[chip, op]
            kernels = [each for row in listed for each in kernels_of(row)]
            lines.append(f"{op} {as_row(kernels or UNLISTED[chip, op])}")
    return "\n".join(lines) + "\n"


def kernels_of(row):
    inputs, outputs = ([port["dtypes"] for port in row[side]] for side in ("inputs", "outputs"))
    return spelled(inputs, outputs, row["aligned"])


if __name__ == "__main__":
    sys.stdout.write(table_text(sys.argv[1]))
