// RUN: ge-opt %s --split-input-file --ge-optimize --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// Each pass uncovers work for another.
// CHECK-LABEL: ge.graph "rounds"
// CHECK-NOT: {{trans_data|identity|dead}}
// CHECK: Relu "y"(%x)
// CHECK: "out"(%y)
ge.graph "rounds" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %u, %u.done = ge.trans_data "u"(%x) : !ge.tensor<1x16x1x2xf32, NCHW>
  %i, %i.done = ge.identity "i"(%u) : !ge.tensor<1x16x1x2xf32, NCHW>
  %y, %y.done = ge.node Relu "y"(%i) : !ge.tensor<1x16x1x2xf32, NCHW>
  %dead, %dead.done = ge.node Neg "dead"(%i) : !ge.tensor<1x16x1x2xf32, NCHW>
  %p, %p.done = ge.trans_data "p"(%y) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %out.done = ge.net_output "out"(%p)
}

// -----

// Writes are marked, and no scaffolding stays.
// CHECK-LABEL: ge.graph "marks"
// CHECK: "a"(%w, %x) {{.*}}ref_var_src_var_name = "w"
// CHECK-NOT: ge.variable
// CHECK: "out" after(%a.done)
// REMARK: "marks"{{.*}}is marked
ge.graph "marks" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out" after(%a.done)
}
