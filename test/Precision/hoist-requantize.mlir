// RUN: convc-opt %s --precision-hoist-requantize | FileCheck %s

!half = tensor<4xf32>
!codes = tensor<4xui8>

// Both halves share one conversion of the whole, and the same scale needs none.
// CHECK-LABEL: @split
// CHECK-SAME: (%[[X:.*]]: tensor<8xui8>)
// CHECK: %[[FLOATS:.*]] = graph.dequantize %[[X]]
// CHECK: %[[RESCALED:.*]] = graph.quantize %[[FLOATS]]
// CHECK-NOT: quantize
// CHECK-DAG: %[[A:.*]] = graph.slice %[[RESCALED]] starts [0]
// CHECK-DAG: %[[B:.*]] = graph.slice %[[RESCALED]] starts [4]
// CHECK-DAG: %[[C:.*]] = graph.slice %[[X]] starts [4]
// CHECK-NOT: quantize
// CHECK: return %[[A]], %[[B]], %[[C]]
func.func @split(%x: tensor<8xui8>) -> (!codes, !codes, !codes) {
  %fine = graph.constant dense<0.25> : tensor<f32>
  %coarse = graph.constant dense<0.5> : tensor<f32>
  %zero = graph.constant dense<3> : tensor<ui8>
  %floats = graph.dequantize %x, %fine, %zero : (tensor<8xui8>, tensor<f32>, tensor<ui8>) -> tensor<8xf32>
  %first = graph.slice %floats starts [0] steps [1] : tensor<8xf32> -> !half
  %second = graph.slice %floats starts [4] steps [1] : tensor<8xf32> -> !half
  %a = graph.quantize %first, %coarse, %zero : (!half, tensor<f32>, tensor<ui8>) -> !codes
  %b = graph.quantize %second, %coarse, %zero : (!half, tensor<f32>, tensor<ui8>) -> !codes
  %c = graph.quantize %second, %fine, %zero : (!half, tensor<f32>, tensor<ui8>) -> !codes
  return %a, %b, %c : !codes, !codes, !codes
}

// CHECK-LABEL: @floats_stay
// CHECK: graph.slice
// CHECK-NEXT: graph.quantize
func.func @floats_stay(%x: tensor<8xf32>) -> !codes {
  %scale = graph.constant dense<0.5> : tensor<f32>
  %zero = graph.constant dense<3> : tensor<ui8>
  %first = graph.slice %x starts [0] steps [1] : tensor<8xf32> -> !half
  %y = graph.quantize %first, %scale, %zero : (!half, tensor<f32>, tensor<ui8>) -> !codes
  return %y : !codes
}
