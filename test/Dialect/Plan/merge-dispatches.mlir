// RUN: convc-opt %s --plan-merge-dispatches --canonicalize | FileCheck %s
// RUN: sed 's/max_launch_layers = 8/max_launch_layers = 2/' %s | convc-opt --plan-merge-dispatches \
// RUN:   | FileCheck %s --check-prefix=SHORT

// Nothing is merged without the matrix unit, nor where the kernels were scheduled to run apart.
// RUN: sed 's/%%product = kernel.multiply.*/%%product = arith.addf %%sums, %%sums : vector<4xf32>/' %s \
// RUN:   | convc-opt --plan-merge-dispatches | FileCheck %s --check-prefix=APART
// RUN: sed 's/matrix_unit = "nvidia"/matrix_unit = "emulated"/' %s \
// RUN:   | convc-opt --plan-merge-dispatches | FileCheck %s --check-prefix=APART
// RUN: sed 's/attributes {shares_launches}//' %s \
// RUN:   | convc-opt --plan-merge-dispatches | FileCheck %s --check-prefix=APART
// APART-COUNT-3: plan.dispatch @fill
// APART: plan.dispatch @add

!map = !kernel.buffer<4096 x f32>
!bias = !kernel.buffer<64 x f32>

module attributes {convc.target = #convc.target<"nvidia-sm90", matrix_unit = "nvidia", max_launch_layers = 8>} {

// The arena is bound once, and so are the weights.
// CHECK: func.func @persistent
// CHECK-SAME: (%[[COUNTERS:[a-z0-9]+]]: !kernel.buffer<160 x i32>,
// CHECK-SAME: kernel.bindings = array<i32: 0, 0, 0, 0, 0, 1, 0>
// CHECK-SAME: kernel.workgroup_size = 256
// CHECK: kernel.increment %[[COUNTERS]][%c0_i32]

// Two layers that write parts of one tensor do not wait for each other.
// CHECK: scf.while
// CHECK-NOT: kernel.wait
// CHECK: kernel.signal %[[COUNTERS]][%c32_i32]
// CHECK: scf.while
// CHECK-NOT: kernel.wait
// CHECK: kernel.signal %[[COUNTERS]][%c64_i32]

// Nothing reads the third layer's result.
// CHECK: scf.while
// CHECK-NOT: kernel.{{wait|signal}}

// The last layer's weights are on their way before it waits, and its bias comes with its input.
// CHECK: scf.while
// CHECK: kernel.prefetch %[[BIAS:[a-z0-9]+]]
// CHECK: kernel.wait %[[COUNTERS]][%c64_i32] for 3
// CHECK-NEXT: kernel.wait %[[COUNTERS]][%c32_i32] for 4
// CHECK: kernel.barrier global
// CHECK-NEXT: kernel.load
// CHECK-NEXT: kernel.load %[[BIAS]]
// CHECK-NEXT: kernel.barrier{{$}}

// The 14 work-groups each claim once too often. The last one clears the counters.
// CHECK: arith.cmpi eq, %{{.*}}, %c27_i32
// CHECK-COUNT-3: kernel.store %c0_i32, %[[COUNTERS]]

// CHECK: plan.alloc persistent
// CHECK: plan.dispatch @persistent{{.*}} groups 14
// CHECK-NEXT: plan.layer groups 4
// CHECK-NEXT: plan.layer groups 3
// CHECK-NEXT: plan.layer groups 5
// CHECK-NEXT: plan.layer groups 2
// CHECK: plan.dispatch @fill groups 100000
// CHECK-NOT: func.func @add

// SHORT: plan.dispatch @persistent{{.*}} groups 7
// SHORT: plan.dispatch @persistent{{.*}} groups 7
plan.program attributes {shares_launches} {
  %a = plan.alloc : !map
  %b = plan.alloc : !map
  %c = plan.alloc : !map
  %bias = plan.weights dense<1.0> : tensor<64xf32> -> !bias
  plan.dispatch @fill groups 4 (%a) {flops = 1} : !map
  plan.dispatch @fill groups 3 (%a) : !map
  plan.dispatch @fill groups 5 (%b) : !map
  plan.dispatch @add groups 2 (%a, %bias, %c) : !map, !bias, !map
  plan.dispatch @fill groups 100000 (%a) : !map
}

func.func @fill(%output: !map) attributes {kernel.workgroup_size = 128} {
  %item = kernel.id item
  %sums = arith.constant dense<0.0> : vector<4xf32>
  %inputs = arith.constant dense<0> : vector<4xi32>
  %weights = arith.constant dense<0> : vector<2xi32>
  %product = kernel.multiply_matrices f16 %sums, %inputs, %weights : vector<4xf32>, vector<4xi32>, vector<2xi32>
  kernel.store %product, %output[%item] : vector<4xf32> -> !map
  return
}

func.func @add(%input: !map, %bias: !bias, %output: !map) attributes {kernel.workgroup_size = 256} {
  %item = kernel.id item
  %x = kernel.load %input[%item] : !map -> f32
  kernel.barrier
  kernel.prefetch %bias[%item] : !bias
  %y = kernel.load %bias[%item] : !bias -> f32
  %z = arith.addf %x, %y : f32
  kernel.store %z, %output[%item] : f32 -> !map
  return
}

}
