// RUN: GE_ROUNDTRIP
// Every element type, and every kind of shape and layout.

ge.graph "dtypes" {
  %undefined, %undefined.done = ge.data "undefined" : !ge.tensor<2xundefined>
  %f32, %f32.done = ge.data "f32" : !ge.tensor<2xf32>
  %f16, %f16.done = ge.data "f16" : !ge.tensor<2xf16>
  %i8, %i8.done = ge.data "i8" : !ge.tensor<2xi8>
  %ui8, %ui8.done = ge.data "ui8" : !ge.tensor<2xui8>
  %i16, %i16.done = ge.data "i16" : !ge.tensor<2xi16>
  %ui16, %ui16.done = ge.data "ui16" : !ge.tensor<2xui16>
  %i32, %i32.done = ge.data "i32" : !ge.tensor<2xi32>
  %i64, %i64.done = ge.data "i64" : !ge.tensor<2xi64>
  %ui32, %ui32.done = ge.data "ui32" : !ge.tensor<2xui32>
  %ui64, %ui64.done = ge.data "ui64" : !ge.tensor<2xui64>
  %bool, %bool.done = ge.data "bool" : !ge.tensor<2xbool>
  %f64, %f64.done = ge.data "f64" : !ge.tensor<2xf64>
  %string, %string.done = ge.data "string" : !ge.tensor<2xstring>
  %dual_sub_i8, %dual_sub_i8.done = ge.data "dual_sub_i8" : !ge.tensor<2xdual_sub_i8>
  %dual_sub_ui8, %dual_sub_ui8.done = ge.data "dual_sub_ui8" : !ge.tensor<2xdual_sub_ui8>
  %complex64, %complex64.done = ge.data "complex64" : !ge.tensor<2xcomplex64>
  %complex128, %complex128.done = ge.data "complex128" : !ge.tensor<2xcomplex128>
  %qi8, %qi8.done = ge.data "qi8" : !ge.tensor<2xqi8>
  %qi16, %qi16.done = ge.data "qi16" : !ge.tensor<2xqi16>
  %qi32, %qi32.done = ge.data "qi32" : !ge.tensor<2xqi32>
  %qui8, %qui8.done = ge.data "qui8" : !ge.tensor<2xqui8>
  %qui16, %qui16.done = ge.data "qui16" : !ge.tensor<2xqui16>
  %resource, %resource.done = ge.data "resource" : !ge.tensor<2xresource>
  %string_ref, %string_ref.done = ge.data "string_ref" : !ge.tensor<2xstring_ref>
  %dual, %dual.done = ge.data "dual" : !ge.tensor<2xdual>
  %variant, %variant.done = ge.data "variant" : !ge.tensor<2xvariant>
  %bf16, %bf16.done = ge.data "bf16" : !ge.tensor<2xbf16>
  %i4, %i4.done = ge.data "i4" : !ge.tensor<2xi4>
  %ui1, %ui1.done = ge.data "ui1" : !ge.tensor<2xui1>
  %i2, %i2.done = ge.data "i2" : !ge.tensor<2xi2>
  %ui2, %ui2.done = ge.data "ui2" : !ge.tensor<2xui2>
  %complex32, %complex32.done = ge.data "complex32" : !ge.tensor<2xcomplex32>
  %hif8, %hif8.done = ge.data "hif8" : !ge.tensor<2xhif8>
  %f8E5M2, %f8E5M2.done = ge.data "f8E5M2" : !ge.tensor<2xf8E5M2>
  %f8E4M3FN, %f8E4M3FN.done = ge.data "f8E4M3FN" : !ge.tensor<2xf8E4M3FN>
  %f8E8M0, %f8E8M0.done = ge.data "f8E8M0" : !ge.tensor<2xf8E8M0>
  %f6E3M2, %f6E3M2.done = ge.data "f6E3M2" : !ge.tensor<2xf6E3M2>
  %f6E2M3, %f6E2M3.done = ge.data "f6E2M3" : !ge.tensor<2xf6E2M3>
  %f4E2M1, %f4E2M1.done = ge.data "f4E2M1" : !ge.tensor<2xf4E2M1>
  %f4E1M2, %f4E1M2.done = ge.data "f4E1M2" : !ge.tensor<2xf4E1M2>
  %hif4, %hif4.done = ge.data "hif4" : !ge.tensor<2xhif4>
}
// CHECK-LABEL: ge.graph "dtypes" {
// CHECK-NEXT: %undefined, %undefined.done = ge.data "undefined" : !ge.tensor<2xundefined>
// CHECK-NEXT: %f32, %f32.done = ge.data "f32" : !ge.tensor<2xf32>
// CHECK-NEXT: %f16, %f16.done = ge.data "f16" : !ge.tensor<2xf16>
// CHECK-NEXT: %i8, %i8.done = ge.data "i8" : !ge.tensor<2xi8>
// CHECK-NEXT: %ui8, %ui8.done = ge.data "ui8" : !ge.tensor<2xui8>
// CHECK-NEXT: %i16, %i16.done = ge.data "i16" : !ge.tensor<2xi16>
// CHECK-NEXT: %ui16, %ui16.done = ge.data "ui16" : !ge.tensor<2xui16>
// CHECK-NEXT: %i32, %i32.done = ge.data "i32" : !ge.tensor<2xi32>
// CHECK-NEXT: %i64, %i64.done = ge.data "i64" : !ge.tensor<2xi64>
// CHECK-NEXT: %ui32, %ui32.done = ge.data "ui32" : !ge.tensor<2xui32>
// CHECK-NEXT: %ui64, %ui64.done = ge.data "ui64" : !ge.tensor<2xui64>
// CHECK-NEXT: %bool, %bool.done = ge.data "bool" : !ge.tensor<2xbool>
// CHECK-NEXT: %f64, %f64.done = ge.data "f64" : !ge.tensor<2xf64>
// CHECK-NEXT: %string, %string.done = ge.data "string" : !ge.tensor<2xstring>
// CHECK-NEXT: %dual_sub_i8, %dual_sub_i8.done = ge.data "dual_sub_i8" : !ge.tensor<2xdual_sub_i8>
// CHECK-NEXT: %dual_sub_ui8, %dual_sub_ui8.done = ge.data "dual_sub_ui8" : !ge.tensor<2xdual_sub_ui8>
// CHECK-NEXT: %complex64, %complex64.done = ge.data "complex64" : !ge.tensor<2xcomplex64>
// CHECK-NEXT: %complex128, %complex128.done = ge.data "complex128" : !ge.tensor<2xcomplex128>
// CHECK-NEXT: %qi8, %qi8.done = ge.data "qi8" : !ge.tensor<2xqi8>
// CHECK-NEXT: %qi16, %qi16.done = ge.data "qi16" : !ge.tensor<2xqi16>
// CHECK-NEXT: %qi32, %qi32.done = ge.data "qi32" : !ge.tensor<2xqi32>
// CHECK-NEXT: %qui8, %qui8.done = ge.data "qui8" : !ge.tensor<2xqui8>
// CHECK-NEXT: %qui16, %qui16.done = ge.data "qui16" : !ge.tensor<2xqui16>
// CHECK-NEXT: %resource, %resource.done = ge.data "resource" : !ge.tensor<2xresource>
// CHECK-NEXT: %string_ref, %string_ref.done = ge.data "string_ref" : !ge.tensor<2xstring_ref>
// CHECK-NEXT: %dual, %dual.done = ge.data "dual" : !ge.tensor<2xdual>
// CHECK-NEXT: %variant, %variant.done = ge.data "variant" : !ge.tensor<2xvariant>
// CHECK-NEXT: %bf16, %bf16.done = ge.data "bf16" : !ge.tensor<2xbf16>
// CHECK-NEXT: %i4, %i4.done = ge.data "i4" : !ge.tensor<2xi4>
// CHECK-NEXT: %ui1, %ui1.done = ge.data "ui1" : !ge.tensor<2xui1>
// CHECK-NEXT: %i2, %i2.done = ge.data "i2" : !ge.tensor<2xi2>
// CHECK-NEXT: %ui2, %ui2.done = ge.data "ui2" : !ge.tensor<2xui2>
// CHECK-NEXT: %complex32, %complex32.done = ge.data "complex32" : !ge.tensor<2xcomplex32>
// CHECK-NEXT: %hif8, %hif8.done = ge.data "hif8" : !ge.tensor<2xhif8>
// CHECK-NEXT: %f8E5M2, %f8E5M2.done = ge.data "f8E5M2" : !ge.tensor<2xf8E5M2>
// CHECK-NEXT: %f8E4M3FN, %f8E4M3FN.done = ge.data "f8E4M3FN" : !ge.tensor<2xf8E4M3FN>
// CHECK-NEXT: %f8E8M0, %f8E8M0.done = ge.data "f8E8M0" : !ge.tensor<2xf8E8M0>
// CHECK-NEXT: %f6E3M2, %f6E3M2.done = ge.data "f6E3M2" : !ge.tensor<2xf6E3M2>
// CHECK-NEXT: %f6E2M3, %f6E2M3.done = ge.data "f6E2M3" : !ge.tensor<2xf6E2M3>
// CHECK-NEXT: %f4E2M1, %f4E2M1.done = ge.data "f4E2M1" : !ge.tensor<2xf4E2M1>
// CHECK-NEXT: %f4E1M2, %f4E1M2.done = ge.data "f4E1M2" : !ge.tensor<2xf4E1M2>
// CHECK-NEXT: %hif4, %hif4.done = ge.data "hif4" : !ge.tensor<2xhif4>
// CHECK-NEXT: }

ge.graph "shapes" {
  %scalar, %scalar.done = ge.data "scalar" : !ge.tensor<f32>
  %empty, %empty.done = ge.data "empty" : !ge.tensor<0x3x0xf32>
  %dims, %dims.done = ge.data "dims" : !ge.tensor<?x3x?xbf16>
  %rank, %rank.done = ge.data "rank" : !ge.tensor<*xf16, NCHW>
  %groups, %groups.done = ge.data "groups" : !ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">
}
// CHECK-LABEL: ge.graph "shapes" {
// CHECK-NEXT: %scalar, %scalar.done = ge.data "scalar" : !ge.tensor<f32>
// CHECK-NEXT: %empty, %empty.done = ge.data "empty" : !ge.tensor<0x3x0xf32>
// CHECK-NEXT: %dims, %dims.done = ge.data "dims" : !ge.tensor<?x3x?xbf16>
// CHECK-NEXT: %rank, %rank.done = ge.data "rank" : !ge.tensor<*xf16, NCHW>
// CHECK-NEXT: %groups, %groups.done = ge.data "groups" : !ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">
// CHECK-NEXT: }
