// The sum has as many steps as stages, and a product still reads the stage before its own. So only a
// step that exists is stored.
// RUN: echo '{"base": "nvidia-sm90", "counters": ""}' > %t.json
// RUN: rm -rf %t && convc compile %s -o %t.plan --target %t.json --precision f16 --dump-dir %t
// RUN: FileCheck %s < %t/7-optimize.mlir

// CHECK: kernel.warpgroup_multiply
// CHECK: kernel.commit
// CHECK-NEXT: scf.if
// CHECK-COUNT-4: kernel.store
// CHECK-NEXT: }
// CHECK-NEXT: kernel.warpgroup_fence await pending 1
func.func @main(%x: tensor<1x256x8x8xf32>) -> tensor<1x32x8x8xf32> {
  %w = graph.constant dense<0.25> : tensor<32x256x1x1xf32>
  %y = graph.conv2d %x, %w
      schedule(#schedule.gemm<tile = [8, 1, 2], workgroup = [4, 32, 1], depth = 64, core = warpgroup, stages = 4>)
      : (tensor<1x256x8x8xf32>, tensor<32x256x1x1xf32>) -> tensor<1x32x8x8xf32>
  return %y : tensor<1x32x8x8xf32>
}
