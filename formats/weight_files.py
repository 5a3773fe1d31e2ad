"""The files of a model's FileConstants, which must lie beside each copy of the model."""

import filecmp
import os
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..dialects.ir.file_constants import (
    ExternalDataError,
    file_constants_in,
    file_name,
    model_folder,
    path_inside,
)
from .errors import FormatError


def missing_weight_files(module: ModuleOp, folder: Path) -> dict[Path, Path]:
    """The files that a module needs in a folder and that are not there, each with its original."""
    originals: dict[Path, Path] = {}
    for node in file_constants_in(module):
        name, home = file_name(node), model_folder(node)
        # An absolute name holds everywhere, and a dump often comes without its weights.
        if name is None or os.path.isabs(name) or not os.path.isfile(home / name):
            continue
        if os.path.realpath(home / name) == os.path.realpath(folder / name):
            continue
        try:
            original, copy = path_inside(home, name), path_inside(folder, name)
        except ExternalDataError as error:
            raise FormatError(f"{node.describe()}: {error}, so it cannot be taken along") from None
        present = copy if copy.exists() else originals.setdefault(copy, original)
        if present != original and not filecmp.cmp(original, present, shallow=False):
            raise FormatError(
                f"{node.describe()}: its weights would replace other ones in {folder / name}; "
                "write to another folder"
            )
    return originals
