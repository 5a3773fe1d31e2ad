// RUN: ge-opt %s --split-input-file --variable-ref-useless-control-out-delete --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// Only users of the writer lose the edge.
// CHECK-LABEL: ge.graph "followers"
// CHECK: "y"(%a) :
// CHECK: "n" after(%a.done){{$}}
// CHECK: "m" after(%ref.done)
// REMARK: "followers"{{.*}}removed its control edge to
ge.graph "followers" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%a) after(%ref.done) : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%a.done, %ref.done)
  %m.done = ge.no_op "m" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "ref_waits"
// CHECK: "n" after(%a.done, %ref.done)
// CHECK: "m" after(%a.done, %k.done){{$}}
// REMARK: "ref_waits"{{.*}}its control edge to "m"
ge.graph "ref_waits" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %k, %k.done = ge.node Abs "k"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) after(%k.done) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%a.done, %ref.done)
  %m.done = ge.no_op "m" after(%a.done, %k.done, %ref.done)
}

// -----

// CHECK-LABEL: ge.graph "store"
// CHECK: "n" after(%y.done, %ref.done)
// REMARK: "store"{{.*}}it stores a value
ge.graph "store" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%y) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%y.done, %ref.done)
}

// -----

// The edge is what keeps the user in the ref's branch.
// CHECK-LABEL: ge.graph "other_branch"
// CHECK: "n" after(%s.done, %ref.done)
ge.graph "other_branch" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s0, %s1, %s.done = ge.node RefSwitch "s"(%w, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%s1) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%s.done, %ref.done)
}

// -----

// CHECK-LABEL: ge.graph "merge"
// CHECK: "m"(%a, %x) after(%ref.done)
ge.graph "merge" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %m0, %m1, %m.done = ge.merge "m"(%a, %x) after(%ref.done) : !ge.tensor<2xf32>, !ge.tensor<i32>
  %out.done = ge.net_output "out"(%m0)
}
