// RUN: convc-opt %s --graph-pack-weights | FileCheck %s
// RUN: convc-opt %s --graph-pack-weights='half=true storage=image' | FileCheck %s --check-prefix=IMAGE

// Each input channel has its outputs side by side, padded to the tile.
// CHECK-LABEL: @floats
// CHECK: dense<{{\[+}}1.0{{[^,]*}}, 3.0{{[^,]*}}, 5.0{{[^,]*}}, 0.0{{[^,]*}}, 2.0{{[^,]*}}, 4.0{{[^,]*}}, 6.0{{[^,]*}}, 0.0{{[^,]*}}]]>
// CHECK: graph.unpack {{.*}} <block = 4, width = 4> :
// IMAGE-LABEL: @floats
// IMAGE: graph.unpack {{.*}} <block = 4, width = 4, depth = 2> : tensor<1x8xf16, #graph.memory<nchw, image, f16>>
func.func @floats(%x: tensor<1x2x1x1xf32>) -> tensor<1x3x1x1xf32> {
  %w = graph.constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]], [[[5.0]], [[6.0]]]]> : tensor<3x2x1x1xf32>
  %y = graph.conv2d %x, %w schedule <pointwise, tile = [4, 1, 1], workgroup = [1, 1, 1]>
      : (tensor<1x2x1x1xf32>, tensor<3x2x1x1xf32>) -> tensor<1x3x1x1xf32>
  return %y : tensor<1x3x1x1xf32>
}

// The first word is 0x00420031.
// CHECK-LABEL: @codes
// CHECK: dense<{{\[+}}4325425, 0, 0, 0]]>
// CHECK: %[[CODES:.*]] = graph.unpack {{.*}} bits 4
// CHECK: graph.decode %[[CODES]]
func.func @codes(%x: tensor<1x2x1x1xf32>, %table: tensor<2x1x2xf32>) -> tensor<1x2x1x1xf32> {
  %codes = graph.constant dense<[[[[1]], [[2]]], [[[3]], [[4]]]]> : tensor<2x2x1x1xui8>
  %w = graph.decode %codes, %table <bits = 4> : (tensor<2x2x1x1xui8>, tensor<2x1x2xf32>) -> tensor<2x2x1x1xf32>
  %y = graph.conv2d %x, %w schedule <pointwise, tile = [4, 1, 1], workgroup = [1, 1, 1]>
      : (tensor<1x2x1x1xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// The first of four lanes gets the first and fifth words of the sum, and the next
// lane the second. The 20 input channels are padded to 32.
// CHECK-LABEL: @matrix
// CHECK: graph.unpack {{.*}} <block = 8, width = 1, depth = 64, align = 32, word = 4> :
// CHECK: "0x{{........}}01020304111213140000000000000000050607080000
func.func @matrix(%x: tensor<1x20x4x4xi8>) -> tensor<1x1x4x4xi32> {
  %w = graph.constant dense<"0x0102030405060708090A0B0C0D0E0F1011121314"> : tensor<1x20x1x1xi8>
  %y = graph.conv2d %x, %w schedule <implicit_gemm, tile = [2, 1, 2], workgroup = [4, 8, 1], depth = 32, core = matrix>
      : (tensor<1x20x4x4xi8>, tensor<1x20x1x1xi8>) -> tensor<1x1x4x4xi32>
  return %y : tensor<1x1x4x4xi32>
}
