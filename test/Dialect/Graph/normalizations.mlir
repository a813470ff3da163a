// RUN: convc-opt %s --graph-simplify | FileCheck %s

!rows = tensor<2x5x8xf32>
!one = tensor<2x5x1xf32>

// CHECK-LABEL: @layer_norm
// CHECK-NEXT: graph.reshape %arg0 {{.*}} -> tensor<1x10x8xf32>
// CHECK-NEXT: graph.normalize standard {{.*}} axes [2] epsilon 2.5
// CHECK-NEXT: graph.reshape
// CHECK-NEXT: return
func.func @layer_norm(%x: !rows) -> !rows {
  %epsilon = graph.constant dense<0.25> : tensor<f32>
  %mean = graph.reduce mean %x axes [2] keep : (!rows) -> !one
  %centred = graph.binary sub %x, %mean : (!rows, !one) -> !rows
  %squares = graph.unary square %centred : !rows -> !rows
  %variance = graph.reduce mean %squares axes [2] keep : (!rows) -> !one
  %sum = graph.binary add %variance, %epsilon : (!one, tensor<f32>) -> !one
  %root = graph.unary sqrt %sum : !one -> !one
  %y = graph.binary div %centred, %root : (!rows, !one) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @rms_norm
// CHECK: graph.normalize rms
func.func @rms_norm(%x: !rows) -> !rows {
  %epsilon = graph.constant dense<0.25> : tensor<f32>
  %squares = graph.binary mul %x, %x : (!rows, !rows) -> !rows
  %mean = graph.reduce mean %squares axes [2] keep : (!rows) -> !one
  %sum = graph.binary add %mean, %epsilon : (!one, tensor<f32>) -> !one
  %scale = graph.unary rsqrt %sum : !one -> !one
  %y = graph.binary mul %scale, %x : (!one, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @statistics_of_another
// CHECK-NOT: graph.normalize
// CHECK: return
func.func @statistics_of_another(%x: !rows, %other: !rows) -> !rows {
  %epsilon = graph.constant dense<0.25> : tensor<f32>
  %squares = graph.unary square %other : !rows -> !rows
  %mean = graph.reduce mean %squares axes [2] keep : (!rows) -> !one
  %sum = graph.binary add %mean, %epsilon : (!one, tensor<f32>) -> !one
  %root = graph.unary sqrt %sum : !one -> !one
  %y = graph.binary div %x, %root : (!rows, !one) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @softmax
// CHECK-NEXT: graph.reshape %arg0
// CHECK-NEXT: graph.normalize softmax {{.*}} axes [2]
// CHECK-NEXT: graph.reshape
// CHECK-NEXT: return
func.func @softmax(%x: !rows) -> !rows {
  %max = graph.reduce max %x axes [2] keep : (!rows) -> !one
  %centred = graph.binary sub %x, %max : (!rows, !one) -> !rows
  %powers = graph.unary exp %centred : !rows -> !rows
  %total = graph.reduce sum %powers axes [2] keep : (!rows) -> !one
  %y = graph.binary div %powers, %total : (!rows, !one) -> !rows
  return %y : !rows
}

// As PyTorch exports it. The ones of its instance norm go, and the shift is one
// for each channel.
// CHECK-LABEL: @group_norm
// CHECK-DAG: %[[SHIFT:.*]] = graph.constant {{.*}} : tensor<4x1x1xf32>
// CHECK-DAG: %[[NORM:.*]] = graph.normalize standard %arg0 axes [1, 2, 3] groups 2
// CHECK: %[[SUM:.*]] = graph.binary add %[[NORM]], %[[SHIFT]]
// CHECK-NEXT: return %[[SUM]]
func.func @group_norm(%x: tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32> {
  %ones = graph.constant dense<1.0> : tensor<2x1xf32>
  %shift = graph.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %groups = graph.reshape %x : tensor<1x4x3x3xf32> -> tensor<1x2x18xf32>
  %a = graph.normalize standard %groups axes [2] : (tensor<1x2x18xf32>) -> tensor<1x2x18xf32>
  %b = graph.binary mul %a, %ones : (tensor<1x2x18xf32>, tensor<2x1xf32>) -> tensor<1x2x18xf32>
  %c = graph.binary add %b, %shift : (tensor<1x2x18xf32>, tensor<2x1xf32>) -> tensor<1x2x18xf32>
  %y = graph.reshape %c : tensor<1x2x18xf32> -> tensor<1x4x3x3xf32>
  return %y : tensor<1x4x3x3xf32>
}
