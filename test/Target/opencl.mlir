// RUN: convc-translate --emit-opencl %s | FileCheck %s

!floats = !kernel.buffer<64 x f32>

// CHECK: DEFINE_HALF_ACCESS(half, global, 4,
// CHECK: // say "hi" _/_0A
// CHECK: reqd_work_group_size(8, 1, 1)
// CHECK: global const half *restrict input, uint input_offset,
// CHECK: global float *restrict output, uint output_offset)
func.func @swap(%in: !kernel.buffer<64 x f16> loc("input"), %out: !floats loc("output"))
    attributes {kernel.workgroup_size = 8} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %tenth = arith.constant 0.1 : f32
  %item = kernel.id item loc("item")
  %next = arith.addi %item, %one : i32
  %offset = arith.muli %next, %four : i32
  %inside = arith.cmpi slt, %item, %four : i32
  // CHECK: float4 x = item < 4 ? load_half4(input + (item + 1) * 4) : (float4)(0.0f);
  %x = kernel.load %in[%offset] if %inside : !kernel.buffer<64 x f16> -> vector<4xf32> loc("x")
  %first = kernel.lane %x[0] : vector<4xf32>

  // A yield assigns all its values at once.
  // CHECK: float [[A:.*]] = x.x;
  // CHECK: float [[B:.*]] = 0.1f;
  // CHECK: for (int i = 0; i < 4; i += 1) {
  // CHECK-NEXT: float next_[[B]] = [[A]];
  // CHECK-NEXT: [[A]] = [[B]];
  // CHECK-NEXT: [[B]] = next_[[B]];
  %r:2 = scf.for %i = %zero to %four step %one iter_args(%a = %first, %b = %tenth) -> (f32, f32) : i32 {
    scf.yield %b, %a : f32, f32
  }
  // CHECK: output[item] = [[A]] - ([[B]] - 0.1f);
  %inner = arith.subf %r#1, %tenth : f32
  %outer = arith.subf %r#0, %inner : f32
  kernel.store %outer, %out[%item] : f32 -> !floats
  return
} loc("say \"hi\" */\n")
