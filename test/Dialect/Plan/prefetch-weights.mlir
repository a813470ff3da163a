// RUN: convc-opt %s --plan-prefetch-weights | FileCheck %s
// A plan that does not use the matrix unit stays portable, if it must.
// RUN: sed /multiply_matrices/d %s | convc-opt --plan-prefetch-weights | not grep kernel.prefetch
// RUN: sed '/multiply_matrices/d; s/1000000/&, \\"portable\\": false/' %s | convc-opt --plan-prefetch-weights | FileCheck %s
// RUN: sed 's/@first groups 2 /@first groups 128 /' %s | convc-opt --plan-prefetch-weights \
// RUN:   | FileCheck %s --check-prefix=ONCE
// ONCE: scf.if
// ONCE-NEXT: kernel.prefetch

!small = !kernel.buffer<64 x f32>
!large = !kernel.buffer<65536 x f32>
!map = !kernel.buffer<262144 x f32>

module attributes {convc.target = "{\"base\": \"nvidia-sm90\", \"prefetch_bytes\": 1000000}"} {

// Only the large weights are worth a parameter.
// CHECK: %[[MAP:.*]] = plan.alloc
// CHECK-NEXT: %[[LARGE:.*]] = plan.weights {{.*}} tensor<65536xf32>
// CHECK-NEXT: plan.dispatch @first groups 2(%[[MAP]], %[[LARGE]])
plan.program {
  %map = plan.alloc : !map
  plan.dispatch @first groups 2 (%map) : !map
  %small = plan.weights dense<1.0> : tensor<64xf32> -> !small
  %large = plan.weights dense<1.0> : tensor<65536xf32> -> !large
  plan.dispatch @second groups 1 (%map, %small, %large) : !map, !small, !large
}

// The 64 work-items each take a line of 16 floats at a time.
// CHECK: func.func @first
// CHECK: scf.for %[[LINE:.*]] = %{{.*}} to %c65536_i32 step %c1024_i32
// CHECK-NEXT: kernel.prefetch %arg1[%[[LINE]]]
func.func @first(%map: !map) attributes {kernel.workgroup_size = 32} { return }

func.func @second(%map: !map, %small: !small, %large: !large) attributes {kernel.workgroup_size = 32} {
  %sums = arith.constant dense<0.0> : vector<4xf32>
  %inputs = arith.constant dense<0> : vector<4xi32>
  %weights = arith.constant dense<0> : vector<2xi32>
  %product = kernel.multiply_matrices f16 %sums, %inputs, %weights : vector<4xf32>, vector<4xi32>, vector<2xi32>
  return
}

}
