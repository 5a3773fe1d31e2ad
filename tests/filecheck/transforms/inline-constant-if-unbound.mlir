// RUN: ge-opt %s --inline-constant-if --remarks 2> %t.remarks | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// This graph cannot run, so `--check` has nothing to compare.
// CHECK-LABEL: ge.graph "argument_has_no_port"
// CHECK: ge.if "f"
// REMARK: "argument_has_no_port"{{.*}}it stands for no input of its parent
ge.graph "argument_has_no_port" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 1 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}
