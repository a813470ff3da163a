// RUN: convc-opt %s --codegen-widen-memories --codegen-bind-blocks | FileCheck %s
// RUN: not convc-opt %s --codegen-lower-accesses 2>&1 | FileCheck %s --check-prefix PART
// PART: error: a shader cannot store a part of a word

!floats = !kernel.buffer<6 x f32>
!halves = !kernel.buffer<6 x f16>
!bytes = !kernel.buffer<6 x ui8>

// CHECK-LABEL: @pairs(%{{.*}}: !kernel.buffer<6 x f16>)
func.func @pairs(%out: !halves) attributes {kernel.workgroup_size = 1} {
  %zero = arith.constant 0 : i32
  %pair = arith.constant dense<1.0> : vector<2xf32>
  kernel.store %pair, %out[%zero] : vector<2xf32> -> !halves
  return
}

// The weights share a block, since five memories do not fit in four.
// CHECK-LABEL: @alone(
// CHECK-SAME: !kernel.buffer<6 x i32>) attributes {kernel.bindings = array<i32: 0, 1, 1, 2, 3>
func.func @alone(%x: !halves, %w: !floats, %b: !floats, %r: !floats, %out: !bytes)
    attributes {kernel.workgroup_size = 6} {
  %item = kernel.id item
  kernel.store %item, %out[%item] : i32 -> !bytes
  return
}

// CHECK-LABEL: @pack_output(
// CHECK: kernel.store {{.*}} : vector<4xi32> -> <6 x ui8>
// CHECK-LABEL: plan.program
// CHECK: [[WIDE:%.*]] = plan.alloc : !kernel.buffer<6 x i32>
// CHECK: [[Y:%.*]] = plan.output
// CHECK: plan.dispatch @alone {{.*}}, [[WIDE]])
// CHECK: plan.dispatch @pack_output groups 1([[WIDE]], [[Y]])
plan.program {
  %r = plan.input "r", tensor<6xf32> : !floats
  %y = plan.output "y", tensor<6xui8> : !bytes
  %x = plan.alloc : !halves
  %w = plan.weights dense<1.0> : tensor<6xf32> -> !floats
  %b = plan.weights dense<2.0> : tensor<6xf32> -> !floats
  plan.dispatch @pairs groups 1 (%x) : !halves
  plan.dispatch @alone groups 1 (%x, %w, %b, %r, %y) : !halves, !floats, !floats, !floats, !bytes
}
