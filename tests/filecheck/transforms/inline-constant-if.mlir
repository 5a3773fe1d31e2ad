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
