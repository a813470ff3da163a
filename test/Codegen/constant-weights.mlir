// RUN: rm -rf %t && convc compile %s -o %t.plan --target adreno --dump-dir %t
// RUN: cat %t/*.cl | FileCheck %s
// RUN: convc inspect %t.plan --json | FileCheck %s --check-prefix=PLAN
// PLAN: "constant_weights"

// RUN: echo '{"constant_bytes": 3584}' > %t.json
// RUN: convc verify %s --target %t.json

func.func @main(%x: tensor<1x4x8x8xf32>, %y: tensor<1x256x8x8xf32>)
    -> (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) {
  %few = graph.constant dense<0.5> : tensor<8x4x3x3xf32>
  %many = graph.constant dense<0.5> : tensor<8x256x3x3xf32>
  // All of a work-group reads one weight at a time.
  // CHECK: kernel void direct_0
  // CHECK: constant const float *restrict weights
  %a = graph.conv2d %x, %few pads [1, 1, 1, 1]
      schedule(#schedule.direct<tile = [4, 1, 1], workgroup = [1, 32, 1]>)
      : (tensor<1x4x8x8xf32>, tensor<8x4x3x3xf32>) -> tensor<1x8x8x8xf32>
  // Its work-items have different channels, or the weights are too many.
  // CHECK: kernel void direct_1
  // CHECK-NOT: constant const
  %b = graph.conv2d %x, %few pads [1, 1, 1, 1]
      schedule(#schedule.direct<tile = [4, 1, 1], workgroup = [2, 32, 1]>)
      : (tensor<1x4x8x8xf32>, tensor<8x4x3x3xf32>) -> tensor<1x8x8x8xf32>
  %c = graph.conv2d %y, %many pads [1, 1, 1, 1]
      schedule(#schedule.direct<tile = [4, 1, 1], workgroup = [1, 32, 1]>)
      : (tensor<1x256x8x8xf32>, tensor<8x256x3x3xf32>) -> tensor<1x8x8x8xf32>
  return %a, %b, %c : tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>
}
