// RUN: ge-opt %s --split-input-file --inline-constant-if --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --inline-constant-if < %t | diff %t -

// CHECK-LABEL: ge.graph "taken"
// CHECK: "x"
// CHECK-NEXT: "r"(%x)
// CHECK-NEXT: "out"(%r)
// REMARK: "taken"{{.*}}"f": inlined graph "then"
ge.graph "taken" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "not_taken"
// CHECK: "x"
// CHECK-NEXT: "out"(%x)
ge.graph "not_taken" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [0] : !ge.tensor<i32>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "case_out_of_range"
// CHECK: "x"
// CHECK-NEXT: "out"(%x)
ge.graph "case_out_of_range" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [5] : !ge.tensor<i32>
  %f, %f.done = ge.node Case "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "nested"
// CHECK-NOT: ge.if
// CHECK: "r"(%x)
// CHECK: "out"(%r)
ge.graph "nested" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %y, %y.done = ge.data "y" index 0 : !ge.tensor<2xf32>
      %q, %q.done = ge.const "q" value [1] : !ge.tensor<bool>
      %g, %g.done = ge.if "g"(%q, %y) : !ge.tensor<2xf32> subgraphs {
        ge.graph "t" {
          %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
          %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
          ge.return %r
        }
        ge.graph "e" {
          %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
          ge.return %b
        }
      }
      ge.return %g
    }
    ge.graph "else" {
      %z, %z.done = ge.data "z" index 0 : !ge.tensor<2xf32>
      ge.return %z
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "effects"
// CHECK: "f/entry" after({{.*}}%first.done)
// CHECK: "c" after(%entry.done)
// CHECK: "f/done" after({{.*}}%log.done
// CHECK: "out"(%x) after({{.*}}%done.done
ge.graph "effects" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %first, %first.done = ge.assign "first"(%v, %x) : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) after(%first.done) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %c, %c.done = ge.const "c" value [1.0, 2.0] : !ge.tensor<2xf32>
      %log.done = ge.node Print "log"(%c)
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// The If gives the value from before the write.
// CHECK-LABEL: ge.graph "returns_a_variable"
// CHECK: ge.identity "f/read"(%a)
// CHECK: "n"(%read)
ge.graph "returns_a_variable" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %w) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %set, %set.done = ge.assign "set"(%w, %x) after(%f.done) : !ge.tensor<2xf32>
  %n, %n.done = ge.node Neg "n"(%f) after(%set.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%n)
}

// -----

// CHECK-LABEL: ge.graph "not_constant"
// CHECK: ge.if
// REMARK: "not_constant"{{.*}}its condition is not constant
ge.graph "not_constant" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "switch_inside"
// CHECK: ge.if
// REMARK: "switch_inside"{{.*}}its branch has a Switch
ge.graph "switch_inside" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %q, %q.done = ge.const "q" value [1] : !ge.tensor<bool>
      %s, %s.1, %s.done = ge.switch "s"(%a, %q) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
      %m, %m.done = ge.merge "m"(%s, %s.1) : !ge.tensor<2xf32>
      ge.return %m
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "variable_again"
// CHECK: ge.if
// REMARK: "variable_again"{{.*}}declares a variable of the outer graph again
ge.graph "variable_again" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %outer, %outer.done = ge.variable "w" : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
      %n, %n.done = ge.node Neg "n"(%w) : !ge.tensor<2xf32>
      ge.return %n
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f, %outer)
}

// -----

// CHECK-LABEL: ge.graph "written"
// CHECK: ge.if
// REMARK: "written"{{.*}}its output is written in place
ge.graph "written" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %set, %set.done = ge.assign "set"(%f, %x) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%x) after(%set.done)
}

// -----

// What waited for the If waits for the write.
// CHECK-LABEL: ge.graph "branch_assigns"
// CHECK-NOT: ge.if
// CHECK: ge.assign "w"
// CHECK: ge.no_op "f/done" after(
// CHECK: "read"(%v) after(
// REMARK: "branch_assigns"{{.*}}inlined graph "then"
ge.graph "branch_assigns" {
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %v) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %c, %c.done = ge.const "c" value [1.0, 2.0] : !ge.tensor<2xf32>
      %w, %w.done = ge.assign "w"(%a, %c) : !ge.tensor<2xf32>
      ge.return %c
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %read, %read.done = ge.node Neg "read"(%v) after(%f.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%f, %read)
}

// -----

// CHECK-LABEL: ge.graph "index_is_a_vector"
// CHECK: Case "f"
// REMARK: "index_is_a_vector"{{.*}}its index is not one number
ge.graph "index_is_a_vector" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [0, 1] : !ge.tensor<2xi32>
  %f, %f.done = ge.node Case "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "stored_in_a_variable"
// CHECK: ge.if "f"
// REMARK: "stored_in_a_variable"{{.*}}it is not a plain op
ge.graph "stored_in_a_variable" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : (cond, input0) -> (output0: !ge.tensor<2xf32> {ref_var_src_var_name = "v"}) subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "goes_on_behind_its_output"
// CHECK: ge.if "f"
// REMARK: "goes_on_behind_its_output"{{.*}}its branch goes on behind its NetOutput
ge.graph "goes_on_behind_its_output" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %out.done = ge.net_output "out"(%a)
      %n.done = ge.no_op "n" after(%out.done)
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}

// -----

// CHECK-LABEL: ge.graph "result_is_missing"
// CHECK: ge.if "f"
// REMARK: "result_is_missing"{{.*}}its ports and those of its branch do not match
ge.graph "result_is_missing" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.1, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32>, !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f, %f.1)
}

// -----

// CHECK-LABEL: ge.graph "argument_is_not_connected"
// CHECK: ge.if "f"
// REMARK: "argument_is_not_connected"{{.*}}its ports and those of its branch do not match
ge.graph "argument_is_not_connected" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.const "p" value [1] : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : (cond, input0, unset input1) -> (output0: !ge.tensor<2xf32>) subgraphs {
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
