// Each kind of fusion. A launch costs so much here that any fusion pays.
// RUN: convc-opt %s --graph-fuse --fusion-form-kernels=half=true --select | FileCheck %s
// RUN: convc-opt %s --graph-fuse --fusion-form-kernels=half=true --select=algorithm=direct \
// RUN:   | not grep -e local, -e tile_and_fuse -e graph.slice -e ':2 = '

module attributes {convc.target = "{\"base\": \"nvidia-sm90\", \"launch_microseconds\": 100000}"} {

// CHECK-LABEL: @expand_depthwise_project
// CHECK-NEXT: graph.kernel(%arg0) {{.*}} #schedule.tile_and_fuse<
// CHECK-SAME: ops = [#schedule.gemm<{{[^#]*}}core = matrix{{[^#]*}}#schedule.direct<{{[^#]*}}core = packed>,
// CHECK-SAME: #schedule.gemm<{{[^#]*}}core = matrix
// CHECK: %[[WIDE:.*]] = graph.conv2d %arg1, {{.*}} -> tensor<1x96x14x14xf32, #graph.memory<nhwc, local, f16>>
// CHECK: %[[FILTERED:.*]] = graph.conv2d %[[WIDE]], {{.*}} #graph.memory<nhwc, local, f16>>{{$}}
// CHECK: graph.conv2d %[[FILTERED]], {{.*}} -> tensor<1x16x14x14xf32,
func.func @expand_depthwise_project(%x: tensor<1x16x14x14xf32>) -> tensor<1x16x14x14xf32> {
  %u = graph.constant dense<1.0> : tensor<96x16x1x1xf32>
  %v = graph.constant dense<1.0> : tensor<96x1x3x3xf32>
  %w = graph.constant dense<1.0> : tensor<16x96x1x1xf32>
  %a = graph.conv2d %x, %u : (tensor<1x16x14x14xf32>, tensor<96x16x1x1xf32>) -> tensor<1x96x14x14xf32>
  %b = graph.conv2d %a, %v pads [1, 1, 1, 1] groups 96
      : (tensor<1x96x14x14xf32>, tensor<96x1x3x3xf32>) -> tensor<1x96x14x14xf32>
  %y = graph.conv2d %b, %w : (tensor<1x96x14x14xf32>, tensor<16x96x1x1xf32>) -> tensor<1x16x14x14xf32>
  return %y : tensor<1x16x14x14xf32>
}

// CHECK-LABEL: @bottleneck
// CHECK-NEXT: graph.kernel({{.*}} #schedule.tile_and_fuse<
// CHECK: %[[NARROW:.*]] = graph.conv2d %arg1, {{.*}} local, f16>>{{$}}
// CHECK: graph.conv2d %[[NARROW]],
func.func @bottleneck(%x: tensor<1x32x14x14xf32>) -> tensor<1x128x14x14xf32> {
  %v = graph.constant dense<1.0> : tensor<32x32x3x3xf32>
  %w = graph.constant dense<1.0> : tensor<128x32x1x1xf32>
  %a = graph.conv2d %x, %v pads [1, 1, 1, 1] : (tensor<1x32x14x14xf32>, tensor<32x32x3x3xf32>) -> tensor<1x32x14x14xf32>
  %y = graph.conv2d %a, %w : (tensor<1x32x14x14xf32>, tensor<128x32x1x1xf32>) -> tensor<1x128x14x14xf32>
  return %y : tensor<1x128x14x14xf32>
}

// One convolution is the other's residual.
// CHECK-LABEL: @shortcut
// CHECK-NEXT: graph.kernel({{.*}} #schedule.tile_and_fuse<
// CHECK: %[[RESIDUAL:.*]] = graph.conv2d %arg{{.}}, {{.*}} local, f16>>{{$}}
// CHECK: graph.conv2d %arg{{.}}, {{.*}} with %[[RESIDUAL]]
func.func @shortcut(%x: tensor<1x16x14x14xf32>, %z: tensor<1x32x7x7xf32>) -> tensor<1x32x7x7xf32> {
  %v = graph.constant dense<1.0> : tensor<32x16x1x1xf32>
  %w = graph.constant dense<1.0> : tensor<32x32x3x3xf32>
  %a = graph.conv2d %x, %v strides [2, 2] : (tensor<1x16x14x14xf32>, tensor<32x16x1x1xf32>) -> tensor<1x32x7x7xf32>
  %b = graph.conv2d %z, %w pads [1, 1, 1, 1] : (tensor<1x32x7x7xf32>, tensor<32x32x3x3xf32>) -> tensor<1x32x7x7xf32>
  %y = graph.binary add %a, %b : (tensor<1x32x7x7xf32>, tensor<1x32x7x7xf32>) -> tensor<1x32x7x7xf32>
  return %y : tensor<1x32x7x7xf32>
}

// The third has another stride, so it stays apart.
// CHECK-LABEL: @shared_input
// CHECK: %[[BOTH:.*]] = graph.kernel(%arg0) {{.*}} -> tensor<1x24x4x4xf32,
// CHECK: graph.kernel(%arg0) {{.*}} -> tensor<1x8x2x2xf32,
// CHECK: graph.conv2d {{.*}} strides [2, 2]
// CHECK: graph.kernel(%[[BOTH]])
// CHECK: graph.slice %{{.*}} starts [0, 0, 0, 0] {{.*}} -> tensor<1x8x4x4xf32>
// CHECK: graph.kernel(%[[BOTH]])
// CHECK: graph.slice %{{.*}} starts [0, 8, 0, 0] {{.*}} -> tensor<1x16x4x4xf32>
func.func @shared_input(%x: tensor<1x16x4x4xf32>) -> (tensor<1x8xf32>, tensor<1x16xf32>, tensor<1x8x2x2xf32>) {
  %v = graph.constant dense<1.0> : tensor<8x16x1x1xf32>
  %w = graph.constant dense<2.0> : tensor<16x16x1x1xf32>
  %a = graph.conv2d %x, %v : (tensor<1x16x4x4xf32>, tensor<8x16x1x1xf32>) -> tensor<1x8x4x4xf32>
  %b = graph.conv2d %x, %w : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  %c = graph.conv2d %x, %v strides [2, 2] : (tensor<1x16x4x4xf32>, tensor<8x16x1x1xf32>) -> tensor<1x8x2x2xf32>
  %p = graph.reduce sum %a axes [2, 3] : (tensor<1x8x4x4xf32>) -> tensor<1x8xf32>
  %q = graph.reduce sum %b axes [2, 3] : (tensor<1x16x4x4xf32>) -> tensor<1x16xf32>
  %r = graph.normalize softmax %c axes [2] : (tensor<1x8x2x2xf32>) -> tensor<1x8x2x2xf32>
  return %p, %q, %r : tensor<1x8xf32>, tensor<1x16xf32>, tensor<1x8x2x2xf32>
}

// Convolutions that become one share an epilogue.
// CHECK-LABEL: @other_activations
// CHECK-NOT: graph.slice
func.func @other_activations(%x: tensor<1x16x4x4xf32>) -> (tensor<1x8xf32>, tensor<1x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x16x1x1xf32>
  %a = graph.conv2d %x, %w activation relu : (tensor<1x16x4x4xf32>, tensor<8x16x1x1xf32>) -> tensor<1x8x4x4xf32>
  %b = graph.conv2d %x, %w : (tensor<1x16x4x4xf32>, tensor<8x16x1x1xf32>) -> tensor<1x8x4x4xf32>
  %p = graph.reduce sum %a axes [2, 3] : (tensor<1x8x4x4xf32>) -> tensor<1x8xf32>
  %q = graph.reduce sum %b axes [2, 3] : (tensor<1x8x4x4xf32>) -> tensor<1x8xf32>
  return %p, %q : tensor<1x8xf32>, tensor<1x8xf32>
}

// The sum is needed as it is too, so its map becomes a second result.
// CHECK-LABEL: @two_results
// CHECK-NEXT: %[[BOTH:.*]]:2 = graph.kernel(%arg0)
// CHECK: %[[SUM:.*]] = graph.conv2d
// CHECK-NEXT: %[[TANH:.*]] = graph.map %[[SUM]]
// CHECK: graph.yield %[[SUM]], %[[TANH]]
// CHECK-NEXT: }
// CHECK-NEXT: return %[[BOTH]]#0, %[[BOTH]]#1
func.func @two_results(%x: tensor<1x16x4x4xf32>) -> (tensor<1x16x4x4xf32>, tensor<1x16x4x4xf32>) {
  %w = graph.constant dense<1.0> : tensor<16x16x1x1xf32>
  %a = graph.conv2d %x, %w : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  %y = graph.unary tanh %a : tensor<1x16x4x4xf32> -> tensor<1x16x4x4xf32>
  return %a, %y : tensor<1x16x4x4xf32>, tensor<1x16x4x4xf32>
}

// CHECK-LABEL: @stem_and_pool
// CHECK-NEXT: graph.kernel({{.*}} #schedule.tile_and_fuse<
// CHECK: %[[STEM:.*]] = graph.conv2d %arg1, {{.*}} local, f16>>{{$}}
// CHECK: graph.pool2d max %[[STEM]]
func.func @stem_and_pool(%x: tensor<1x3x32x32xf32>) -> tensor<1x32x8x8xf32> {
  %w = graph.constant dense<1.0> : tensor<32x3x7x7xf32>
  %a = graph.conv2d %x, %w strides [2, 2] pads [3, 3, 3, 3]
      : (tensor<1x3x32x32xf32>, tensor<32x3x7x7xf32>) -> tensor<1x32x16x16xf32>
  %y = graph.pool2d max %a size [3, 3] strides [2, 2] pads [1, 1, 1, 1] : (tensor<1x32x16x16xf32>) -> tensor<1x32x8x8xf32>
  return %y : tensor<1x32x8x8xf32>
}

// CHECK-LABEL: @pool_and_classifier
// CHECK-NEXT: graph.kernel({{.*}} #schedule.tile_and_fuse<
// CHECK: %[[MEAN:.*]] = graph.reduce mean %arg1 {{.*}} local, f16>>{{$}}
// CHECK: graph.conv2d %[[MEAN]],
func.func @pool_and_classifier(%x: tensor<1x128x7x7xf32>) -> tensor<1x100x1x1xf32> {
  %w = graph.constant dense<1.0> : tensor<100x128x1x1xf32>
  %a = graph.reduce mean %x axes [2, 3] keep : (tensor<1x128x7x7xf32>) -> tensor<1x128x1x1xf32>
  %y = graph.conv2d %a, %w : (tensor<1x128x1x1xf32>, tensor<100x128x1x1xf32>) -> tensor<1x100x1x1xf32>
  return %y : tensor<1x100x1x1xf32>
}

// CHECK-LABEL: @squeeze_excite
// CHECK-NEXT: graph.kernel({{.*}} #schedule.tile_and_fuse<
// CHECK: %[[MEAN:.*]] = graph.reduce mean %arg1 {{.*}} local, f16>>{{$}}
// CHECK: %[[SQUEEZED:.*]] = graph.conv2d %[[MEAN]], {{.*}} local, f16>>{{$}}
// CHECK: graph.conv2d %[[SQUEEZED]],
func.func @squeeze_excite(%x: tensor<2x96x7x7xf32>) -> tensor<2x96x1x1xf32> {
  %v = graph.constant dense<1.0> : tensor<4x96x1x1xf32>
  %w = graph.constant dense<1.0> : tensor<96x4x1x1xf32>
  %a = graph.reduce mean %x axes [2, 3] keep : (tensor<2x96x7x7xf32>) -> tensor<2x96x1x1xf32>
  %b = graph.conv2d %a, %v : (tensor<2x96x1x1xf32>, tensor<4x96x1x1xf32>) -> tensor<2x4x1x1xf32>
  %y = graph.conv2d %b, %w : (tensor<2x4x1x1xf32>, tensor<96x4x1x1xf32>) -> tensor<2x96x1x1xf32>
  return %y : tensor<2x96x1x1xf32>
}

// CHECK-LABEL: @second_reader
// CHECK-NOT: local
func.func @second_reader(%x: tensor<1x16x4x4xf32>) -> (tensor<1x16x4x4xf32>, tensor<1x16x4x4xf32>) {
  %w = graph.constant dense<1.0> : tensor<16x16x1x1xf32>
  %a = graph.conv2d %x, %w : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  %y = graph.conv2d %a, %w : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return %a, %y : tensor<1x16x4x4xf32>, tensor<1x16x4x4xf32>
}

}
