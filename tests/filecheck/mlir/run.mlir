// REQUIRES: mlir
// MLIR compiles and runs a lowered layout graph, and gets the values that ge-run gets.
// RUN: ge-opt %s --convert-ge-to-linalg --canonicalize --cse \
// RUN:   | sed '1d; /^}/d' > %t.function
// RUN: cat %t.function %S/Inputs/main.mlir \
// RUN:   | %mlir-opt %to-llvm | %mlir-runner --entry-point-result=void \
// RUN:   | tail -n +2 | grep -oE '[-0-9]+' | xargs | filecheck %s
// RUN: %python -c "import numpy as n; n.save('%t.npy', [[[[1, -2, 3], [4, 5, -6]]]])"
// RUN: ge-run %s --input x=%t.npy -o %t.npz
// RUN: %python -c "import numpy as n; print(*n.load('%t.npz')['pack'].astype(int).flat)" \
// RUN:   | filecheck %s

// Each pixel's three channels are padded to four.
// CHECK: {{^}}11 18 33 0 14 25 24 0{{$}}

ge.graph "layout" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x1x2x3xf32, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x3x1x2xf32, NCHW>
  %bias, %bias.done = ge.const "bias" value [10.0, 20.0, 30.0] : !ge.tensor<3x1x1xf32>
  %sum, %sum.done = ge.node Add "sum"(%t, %bias) : !ge.tensor<1x3x1x2xf32, NCHW>
  %pack, %pack.done = ge.trans_data "pack"(%sum) : !ge.tensor<1x1x1x2x4xf32, NC1HWC0_C04>
  ge.return %pack
}
