// RUN: ge-opt %s --split-input-file --ge-cse --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --ge-cse < %t | diff %t -

// CHECK-LABEL: ge.graph "chains"
// CHECK: "a"(%x)
// CHECK-NEXT: "c"(%a)
// CHECK-NEXT: "z"(%x) after(%c.done)
// CHECK-NEXT: "out"(%c, %c, %z)
// REMARK: "chains"{{.*}}"b": merged into "a"
ge.graph "chains" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Relu "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Relu "b"(%x) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Neg "c"(%a) : !ge.tensor<2xf32>
  %d, %d.done = ge.node Neg "d"(%b) : !ge.tensor<2xf32>
  %z, %z.done = ge.node Abs "z"(%x) after(%d.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c, %d, %z)
}

// -----

// CHECK-LABEL: ge.graph "conversions"
// CHECK: "out"(%a, %a)
ge.graph "conversions" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x3x2x2xf16, NCHW>
  %a, %a.done = ge.trans_data "a"(%x) {src_format = "NCHW", groups = 1} : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %b, %b.done = ge.trans_data "b"(%x) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%a, %b)
}

// -----

// CHECK-LABEL: ge.graph "constants"
// CHECK: "out"(%a, %a, %c, %d, %e)
// REMARK: "constants"{{.*}}its data was stripped
ge.graph "constants" {
  %a, %a.done = ge.const "a" value [0.0, 1.0] : !ge.tensor<2xf32>
  %b, %b.done = ge.const "b" value [0.0, 1.0] : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [-0.0, 1.0] : !ge.tensor<2xf32>
  %d, %d.done = ge.const "d" value "0x" : !ge.tensor<2xf32>
  %e, %e.done = ge.const "e" value "0x" : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%a, %b, %c, %d, %e)
}

// -----

// CHECK-LABEL: ge.graph "differences"
// CHECK: "out"(%a, %b, %c, %d, %e, %f, %g)
ge.graph "differences" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Muls "a"(%x) {value = 2.0 : f32} : !ge.tensor<2xf32>
  %b, %b.done = ge.node Muls "b"(%x) {value = 3.0 : f32} : !ge.tensor<2xf32>
  %c, %c.done = ge.node Muls "c"(%x) after(%b.done) {value = 2.0 : f32} : !ge.tensor<2xf32>
  %d, %d.done = ge.node Cast "d"(%x) : !ge.tensor<2xf16>
  %e, %e.done = ge.node Cast "e"(%x) : !ge.tensor<2xf64>
  %f, %f.done = ge.node Unknown "f"(%x) : !ge.tensor<2xf32>
  %g, %g.done = ge.node Unknown "g"(%x) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%a, %b, %c, %d, %e, %f, %g)
}

// -----

// CHECK-LABEL: ge.graph "written"
// CHECK: "set"(%b, %x)
// REMARK: "written"{{.*}}its output is written in place
ge.graph "written" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Neg "b"(%x) : !ge.tensor<2xf32>
  %set, %set.done = ge.assign "set"(%b, %x) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%a) after(%set.done)
}

// -----

// CHECK-LABEL: ge.graph "fetched"
// CHECK: "a"
// CHECK-NEXT: "b"
// REMARK: "fetched"{{.*}}it may be fetched by its name
ge.graph "fetched" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Neg "b"(%x) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "subgraph"
// CHECK: "e"(%c, %c)
ge.graph "subgraph" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %c, %c.done = ge.node Neg "c"(%a) : !ge.tensor<2xf32>
      %d, %d.done = ge.node Neg "d"(%a) : !ge.tensor<2xf32>
      %e, %e.done = ge.node Add "e"(%c, %d) : !ge.tensor<2xf32>
      ge.return %e
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}
