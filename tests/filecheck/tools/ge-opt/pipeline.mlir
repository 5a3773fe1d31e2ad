// Passes run in the order given, whether they are ours or xDSL's, flags or pipelines.
// RUN: ge-opt %s --dce --variable-prepare -p cse,strip-metadata --canonicalize --time-passes \
// RUN:   -o %t.mlir 2>&1 | filecheck %s --check-prefix=ORDER
// ORDER:      Pass dce took {{[0-9.]+}} seconds
// ORDER-NEXT: Pass variable-prepare took
// ORDER-NEXT: Pass cse took
// ORDER-NEXT: Pass strip-metadata took
// ORDER-NEXT: Pass canonicalize took

// RUN: ge-opt --transpose-transdata --dce --print-between-passes < %s | filecheck %s --check-prefix=BETWEEN
// BETWEEN:     IR after transpose-transdata:
// BETWEEN:     ge.node Relu "dead"
// BETWEEN-NOT: IR after
// BETWEEN:     builtin.module
// BETWEEN-NOT: "dead"

// RUN: ge-opt %s -p 'transpose-transdata{kernels=NHWC-NC1HWC0}' | filecheck %s --check-prefix=FUSED
// RUN: ge-opt %s -p 'transpose-transdata{kernels=NCHW-NC1HWC0}' | filecheck %s --check-prefix=KEPT
// RUN: ge-opt %s --transpose-transdata=kernels=NCHW-NC1HWC0 | filecheck %s --check-prefix=KEPT
// FUSED-NOT: ge.transpose_d
// FUSED:     ge.trans_data "{{.*}}"(%x)
// KEPT:      ge.trans_data "pack"(%t)

// RUN: ge-opt %s --transpose-transdata --remarks -o %t.mlir 2>&1 | filecheck %s --check-prefix=REMARK
// REMARK: remark: {{.*}}"t"

// RUN: ge-opt %s --print-op-generic | filecheck %s --check-prefix=GENERIC
// GENERIC: "ge.graph"() <{graph_name = "g"}>

ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4x5x32xf16, NHWC>
  %dead, %dead.done = ge.node Relu "dead"(%x) : !ge.tensor<1x4x5x32xf16, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x32x4x5xf16, NCHW>
  %pack, %pack.done = ge.trans_data "pack"(%t) : !ge.tensor<1x2x4x5x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%pack)
}
