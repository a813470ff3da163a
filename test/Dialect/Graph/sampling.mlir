// RUN: convc-opt %s --graph-simplify | FileCheck %s
// RUN: convc-opt %s --graph-simplify --graph-fuse --fusion-form-kernels | FileCheck %s --check-prefix=KERNELS

!frame = tensor<1x3x64x64xf32>

// CHECK-LABEL: @colours_before_a_resize
// CHECK-NOT: graph.conv2d
// KERNELS-LABEL: @colours_before_a_resize
// KERNELS-COUNT-1: graph.kernel
// KERNELS-NOT: graph.kernel
func.func @colours_before_a_resize(%x: !frame) -> tensor<1x3x3x64xf32> {
  %w = graph.constant dense<0.5> : tensor<3x3x1x1xf32>
  %rows = graph.constant dense<[3, 20, 61]> : tensor<3xi32>
  %rgb = graph.conv2d %x, %w : (!frame, tensor<3x3x1x1xf32>) -> !frame
  %bright = graph.unary exp %rgb : !frame -> !frame
  %y = graph.gather %bright, %rows axis 2 : (!frame, tensor<3xi32>) -> tensor<1x3x3x64xf32>
  return %y : tensor<1x3x3x64xf32>
}

// CHECK-LABEL: @colours_of_every_pixel
// CHECK: graph.conv2d
// KERNELS-LABEL: @colours_of_every_pixel
func.func @colours_of_every_pixel(%x: !frame) -> !frame {
  %w = graph.constant dense<0.5> : tensor<3x3x1x1xf32>
  %rgb = graph.conv2d %x, %w : (!frame, tensor<3x3x1x1xf32>) -> !frame
  return %rgb : !frame
}

// CHECK-LABEL: @planes
// CHECK-NEXT: graph.unary relu %arg0 : tensor<6x4x5x5xf32>
func.func @planes(%x: tensor<6x4x5x5xf32>) -> tensor<2x4x3x5x5xf32> {
  %split = graph.reshape %x : tensor<6x4x5x5xf32> -> tensor<2x3x4x5x5xf32>
  %volume = graph.transpose %split [0, 2, 1, 3, 4] : tensor<2x3x4x5x5xf32> -> tensor<2x4x3x5x5xf32>
  %y = graph.unary relu %volume : tensor<2x4x3x5x5xf32> -> tensor<2x4x3x5x5xf32>
  return %y : tensor<2x4x3x5x5xf32>
}

// CHECK-LABEL: @quantized_planes
// CHECK: graph.quantize %arg0
func.func @quantized_planes(%x: tensor<6x4x5x5xf32>) -> tensor<2x4x3x5x5xui8> {
  %scale = graph.constant dense<0.5> : tensor<f32>
  %zero = graph.constant dense<3> : tensor<ui8>
  %split = graph.reshape %x : tensor<6x4x5x5xf32> -> tensor<2x3x4x5x5xf32>
  %volume = graph.transpose %split [0, 2, 1, 3, 4] : tensor<2x3x4x5x5xf32> -> tensor<2x4x3x5x5xf32>
  %y = graph.quantize %volume, %scale, %zero : (tensor<2x4x3x5x5xf32>, tensor<f32>, tensor<ui8>) -> tensor<2x4x3x5x5xui8>
  return %y : tensor<2x4x3x5x5xui8>
}

// CHECK-LABEL: @channel_shuffle
// CHECK: graph.unary relu {{.*}} : tensor<1x4x2x5x5xf32>
func.func @channel_shuffle(%x: tensor<1x8x5x5xf32>) -> tensor<1x4x2x5x5xf32> {
  %split = graph.reshape %x : tensor<1x8x5x5xf32> -> tensor<1x2x4x5x5xf32>
  %mixed = graph.transpose %split [0, 2, 1, 3, 4] : tensor<1x2x4x5x5xf32> -> tensor<1x4x2x5x5xf32>
  %y = graph.unary relu %mixed : tensor<1x4x2x5x5xf32> -> tensor<1x4x2x5x5xf32>
  return %y : tensor<1x4x2x5x5xf32>
}
