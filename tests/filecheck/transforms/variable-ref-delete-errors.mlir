// RUN: not ge-opt %s --variable-ref-delete 2>&1 | filecheck %s

// CHECK: node "ref": no variable is named "v"
ge.graph "g" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%x) {ref_var_src_var_name = "v"} : !ge.tensor<2xf32>
}
