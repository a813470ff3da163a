// RUN: convc-opt %s --graph-fuse --fusion-form-kernels --select | FileCheck %s

!map = tensor<1x8x4x4xf32>
!flat = tensor<1x8x16xf32>

module attributes {convc.target = "nvidia-sm90"} {

// CHECK-LABEL: @along_rows
// CHECK: graph.kernel{{.*}} -> tensor<1x8x4x4xf32, #graph.memory<nchw,
func.func @along_rows(%x: !map, %indices: tensor<16xi32>) -> !flat {
  %a = graph.pool2d max %x size [1, 1] : (!map) -> !map
  %b = graph.reshape %a : !map -> !flat
  %y = graph.gather %b, %indices axis 2 : (!flat, tensor<16xi32>) -> !flat
  return %y : !flat
}

// CHECK-LABEL: @along_channels
// CHECK: graph.kernel{{.*}} -> tensor<1x8x4x4xf32, #graph.memory<nhwc,
func.func @along_channels(%x: !map, %indices: tensor<16xi32>) -> tensor<1x16x8xf32> {
  %a = graph.pool2d max %x size [1, 1] : (!map) -> !map
  %b = graph.reshape %a : !map -> !flat
  %c = graph.gather %b, %indices axis 2 : (!flat, tensor<16xi32>) -> !flat
  %y = graph.transpose %c [0, 2, 1] : !flat -> tensor<1x16x8xf32>
  return %y : tensor<1x16x8xf32>
}

}
