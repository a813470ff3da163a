// RUN: convc-opt %s | convc-opt | FileCheck %s --check-prefix=IR
// RUN: convc-translate --emit-opencl %s | FileCheck %s
// RUN: sed 's/"nvidia-sm80"/"{\\"matrix_unit\\": \\"emulated\\"}"/' %s \
// RUN:   | convc-translate --emit-opencl | FileCheck %s --check-prefix=EMULATED --implicit-check-not=__asm__

// EMULATED: #define MATRIX_SETUP(items) local
// EMULATED: MATRIX_SETUP(32);

!halves = !kernel.buffer<512 x f16>
!tile = !kernel.buffer<256 x f16, local = true>

module attributes {convc.target = "nvidia-sm80"} {

// CHECK: mma.sync
// CHECK: kernel void multiply(
// CHECK: local int4 pool[40] __attribute__((aligned(128)));
// CHECK-NEXT: MATRIX_SETUP(32);
func.func @multiply(%in: !halves loc("input"), %out: !kernel.buffer<256 x f32> loc("output"))
    attributes {kernel.workgroup_size = 32} {
  // IR: kernel.local at 128 :
  // CHECK: local half *tile = (local half *)(pool + 8);
  %tile = kernel.local at 128 : !tile loc("tile")
  %zero = arith.constant 0 : i32
  %item = kernel.id item loc("item")
  %inside = arith.cmpi sgt, %item, %zero : i32

  // IR: kernel.copy %arg0[%{{.*}}] if %{{.*}} else %c0_i32 to %{{.*}}[%c0_i32] :
  // IR-NEXT: kernel.commit
  // IR-NEXT: kernel.await 2
  // CHECK: copy_async(tile + 0, input + item, inside, 0);
  // CHECK-NEXT: commit_copies();
  // CHECK-NEXT: await_copies(2);
  kernel.copy %in[%item] if %inside else %zero to %tile[%zero] : !halves -> !tile
  kernel.commit
  kernel.await 2

  // IR: %[[A:.*]] = kernel.load_matrices %{{.*}} -> vector<4xi32>
  // IR: %[[B:.*]] = kernel.load_packed %arg0[%{{.*}}] if %{{.*}} -> vector<2xi32>
  // IR: kernel.multiply_matrices f16 %{{.*}}, %[[A]], %[[B]] : vector<4xf32>, vector<4xi32>, vector<2xi32>
  // CHECK: int4 a = load_matrices(tile + item);
  // CHECK: int2 b = inside ? *(global const int2 *)(input + item) : (int2)(0);
  // CHECK: multiply_half((float4)(0.0f{{.*}}), a, b)
  %a = kernel.load_matrices %tile[%item] : !tile -> vector<4xi32> loc("a")
  %b = kernel.load_packed %in[%item] if %inside : !halves -> vector<2xi32> loc("b")
  %none = arith.constant dense<0.0> : vector<4xf32>
  %sums = kernel.multiply_matrices f16 %none, %a, %b : vector<4xf32>, vector<4xi32>, vector<2xi32>
  kernel.store %sums, %out[%item] : vector<4xf32> -> !kernel.buffer<256 x f32>

  // IR: %[[WORD:.*]] = kernel.pack_halves %{{.*}} : vector<2xf32>
  // IR: %[[SUM:.*]] = kernel.fma_halves %[[WORD]], %{{.*}}, %c0_i32
  // IR: kernel.unpack_halves %[[SUM]] : vector<2xf32>
  // CHECK: unpack_halves(fma_halves(pack_halves((float2)(1.0f{{.*}})), item, 0))
  %ones = arith.constant dense<1.0> : vector<2xf32>
  %word = kernel.pack_halves %ones : vector<2xf32>
  %product = kernel.fma_halves %word, %item, %zero
  %pair = kernel.unpack_halves %product : vector<2xf32>
  kernel.store %pair, %out[%zero] : vector<2xf32> -> !kernel.buffer<256 x f32>
  return
}

}
