// RUN: convc-opt %s --split-input-file --verify-diagnostics --precision-quantize-activations \
// RUN:   --precision-quantize-weights | FileCheck %s

!map = tensor<1x2x4x4xf32>
!both = tensor<1x4x4x4xf32>

// The layers behind a concatenation write codes, which an addition then reads too.
// CHECK-LABEL: @codes_at_the_source
// CHECK: %[[A:.*]] = graph.unary relu
// CHECK-DAG: %[[STEP:.*]] = graph.constant dense<2.0{{0*}}e+00> : tensor<f32>
// CHECK-DAG: %[[ZERO:.*]] = graph.constant dense<5> : tensor<ui8>
// CHECK: %[[CODES:.*]] = graph.quantize %[[A]], %[[STEP]], %[[ZERO]]
// CHECK: %[[OTHER:.*]] = graph.quantize
// CHECK: %[[JOINED:.*]] = graph.concat %[[CODES]], %[[OTHER]] {{.*}} -> tensor<1x4x4x4xui8>
// CHECK: graph.constant dense<127> : tensor<2x4x1x1xi8>
// CHECK: graph.conv2d %[[JOINED]], %{{.*}} zero_points [5, 0] :
// CHECK: %[[FLOATS:.*]] = graph.dequantize %[[CODES]]
// CHECK: graph.binary add %{{.*}}, %[[FLOATS]]
func.func @codes_at_the_source(%x: !map) -> !map {
  %w = graph.constant dense<0.5> : tensor<2x4x1x1xf32>
  %a = graph.unary relu %x : !map -> !map
  %b = graph.unary tanh %x : !map -> !map
  %c = graph.concat %a, %b axis 1 : (!map, !map) -> !both
  %d = graph.conv2d %c, %w {graph.precision = "int8", precision.statistics = {
      input = array<f32: -10.0, 500.0>, result = array<f32: 0.0, 1.0>,
      means = array<f32: 0.0, 0.0, 0.0, 0.0>, variances = array<f32: 1.0, 1.0, 1.0, 1.0>}}
      : (!both, tensor<2x4x1x1xf32>) -> !map
  %y = graph.binary add %d, %a : (!map, !map) -> !map
  return %y : !map
}

// A product of floats keeps reading floats. The weight 0.3 rounds to 38/127, and the
// bias makes up for that at a mean of 127.
// CHECK-LABEL: @beside_floats
// CHECK: %[[A:.*]] = graph.unary relu
// CHECK: graph.constant dense<0.{{(1000|0999)[0-9]*}}> : tensor<1xf32>
// CHECK: graph.conv2d {{.*}}xui8>
// CHECK: graph.conv2d %[[A]]
func.func @beside_floats(%x: !map) -> (tensor<1x1x4x4xf32>, tensor<1x1x4x4xf32>) {
  %w = graph.constant dense<[[[[1.0]], [[0.3]]]]> : tensor<1x2x1x1xf32>
  %a = graph.unary relu %x : !map -> !map
  %y = graph.conv2d %a, %w {graph.precision = "int8", precision.statistics = {
      input = array<f32: 0.0, 255.0>, result = array<f32: 0.0, 1.0>,
      means = array<f32: 50.0, 127.0>, variances = array<f32: 1.0, 1.0>}}
      : (!map, tensor<1x2x1x1xf32>) -> tensor<1x1x4x4xf32>
  %z = graph.conv2d %a, %w : (!map, tensor<1x2x1x1xf32>) -> tensor<1x1x4x4xf32>
  return %y, %z : tensor<1x1x4x4xf32>, tensor<1x1x4x4xf32>
}

// CHECK-LABEL: @variable_weights
// CHECK-NOT: graph.quantize
func.func @variable_weights(%x: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
  // expected-remark @+1 {{its factors are not quantised: its weights are not constant floats}}
  %y = graph.contract %x, %x {graph.precision = "int8"} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %y : tensor<1x4x4xf32>
}

// -----

func.func @no_range(%x: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
  %w = graph.constant dense<0.5> : tensor<1x4x4xf32>
  // expected-error @+1 {{int8 needs the range of its input; give --calibrate}}
  %y = graph.contract %x, %w {graph.precision = "int8"} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %y : tensor<1x4x4xf32>
}

// -----

func.func @unknown(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{expected a precision of "f32", "f16" or "int8", found "fp16"}}
  %y = graph.map %x {graph.precision = "fp16"} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

!map = tensor<1x1x4x4xf32>
func.func @range_without_zero(%x: !map) -> !map {
  %w = graph.constant dense<0.5> : tensor<1x1x1x1xf32>
  // expected-error @+1 {{int8 needs the range of its input}}
  %y = graph.conv2d %x, %w {graph.precision = "int8", precision.statistics = {
      input = array<f32: 1.0, 2.0>, result = array<f32: 0.0, 1.0>,
      means = array<f32: 1.5>, variances = array<f32: 1.0>}}
      : (!map, tensor<1x1x1x1xf32>) -> !map
  return %y : !map
}
