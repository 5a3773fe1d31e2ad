// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as np; np.save('x', [1, 2]); np.save('w', [100, 200])"

// RUN: ge-run %s --input x=x.npy --init init --run train --steps 3 | filecheck %s
// CHECK: variable "net/w": float32[2] 13.0 26.0

// RUN: ge-run %s --input x=x.npy --init init --run train --save-variables vars.npz
// RUN: ge-run - -f mlir < %s --input x=x.npy --init init --load-variables vars.npz --fetch train --fetch x:0 | filecheck %s --check-prefix RESUMED
// RESUMED:      "train": float32[2] 12.0 24.0
// RESUMED-NEXT: "x:0": float32[2] 1.0 2.0

// An input that names a variable sets it once, after --init.
// RUN: ge-run %s --input x=x.npy --input net/w=w.npy --init init --run train --steps 2 --schedule-seed 1 | filecheck %s --check-prefix GIVEN
// GIVEN: variable "net/w": float32[2] 102.0 204.0

ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "net/w" : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [10.0, 20.0] : !ge.tensor<2xf32>
  %init, %init.done = ge.assign "init"(%w, %c) : !ge.tensor<2xf32>
  %train, %train.done = ge.node AssignAdd "train"(%w, %x) : (ref, value) -> (ref: !ge.tensor<2xf32>)
}
