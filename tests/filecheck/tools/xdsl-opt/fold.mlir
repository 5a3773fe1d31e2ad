// RUN: xdsl-opt %s --split-input-file -p canonicalize | filecheck %s
// RUN: ge-opt %s --split-input-file -p canonicalize --check | filecheck %s

// A chain folds, the output keeps its name, and the rules see the new constant.
// CHECK-LABEL: ge.graph "chain"
// CHECK-NEXT: ge.data "x"
// CHECK-NEXT: ge.const "square" value [1, 4] :
// CHECK-NEXT: "out"(%square, %x)
ge.graph "chain" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2xf32>
  %c, %c.done = ge.const "c" value [-1, -2] : !ge.tensor<2xi32>
  %n, %n.done = ge.node Neg "n"(%c) : !ge.tensor<2xi32>
  %square, %square.done = ge.node Mul "square"(%n, %n) : !ge.tensor<2xi32>
  %same, %same.done = ge.node Reshape "same"(%x, %n) : !ge.tensor<1x2xf32>
  %out.done = ge.net_output "out"(%square, %same)
}

// -----

// CHECK-LABEL: ge.graph "order_and_marks"
// CHECK: ge.const "late"{{.*}} after(%m.done) value [-1] :
// CHECK: ge.const "early" value [1] :
// CHECK: ge.const "marked" value [2] {_stream_label = "s"}
// CHECK: "out"(%late, %marked) after(%early.done)
ge.graph "order_and_marks" {
  %m.done = ge.no_op "m"
  %c, %c.done = ge.const "c" value [1] : !ge.tensor<1xi32>
  %late, %late.done = ge.node Neg "late"(%c) after(%m.done) : !ge.tensor<1xi32>
  %early, %early.done = ge.node Abs "early"(%c) : !ge.tensor<1xi32>
  %marked, %marked.done = ge.node Add "marked"(%c, %c) {_stream_label = "s"} : !ge.tensor<1xi32>
  %out.done = ge.net_output "out"(%late, %marked) after(%early.done)
}

// -----

// CHECK-LABEL: ge.graph "near_misses"
// CHECK: Neg "written"
// CHECK: Neg "forbidden"
// CHECK: Exp "inexact"
// CHECK: Fill "large"
ge.graph "near_misses" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1xf32>
  %w, %w.done = ge.const "w" value [1.0] : !ge.tensor<1xf32>
  %set, %set.done = ge.assign "set"(%w, %x) : !ge.tensor<1xf32>
  %written, %written.done = ge.node Neg "written"(%w) : !ge.tensor<1xf32>
  %c, %c.done = ge.const "c" value [1.0] : !ge.tensor<f32>
  %forbidden, %forbidden.done = ge.node Neg "forbidden"(%c) {_do_not_constant_folding = true} : !ge.tensor<f32>
  %inexact, %inexact.done = ge.node Exp "inexact"(%c) : !ge.tensor<f32>
  %above, %above.done = ge.node Greater "above"(%x, %inexact) : !ge.tensor<1xbool>
  %dims, %dims.done = ge.const "dims" value [100000] : !ge.tensor<1xi32>
  %large, %large.done = ge.node Fill "large"(%dims, %c) : !ge.tensor<100000xf32>
  %out.done = ge.net_output "out"(%written, %forbidden, %above, %large)
}

// -----

// CHECK-LABEL: ge.graph "no_outputs"
// CHECK-NEXT: ge.const "n" value [-1]
// CHECK-NEXT: }
ge.graph "no_outputs" {
  %c, %c.done = ge.const "c" value [1] : !ge.tensor<1xi32>
  %n, %n.done = ge.node Neg "n"(%c) : !ge.tensor<1xi32>
}
