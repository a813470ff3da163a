// Schedules that cannot compute their kernel, whatever the target.
// RUN: convc-opt %s --split-input-file --verify-diagnostics --fusion-form-kernels --select

func.func @winograd(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>) {
  // expected-error @+1 {{illegal schedule for generic: Winograd needs a stride and a dilation of 1}}
  %y = graph.conv2d %x, %w strides [2, 2] schedule (#schedule.winograd<size = 2, multiply = #schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x3x3xf32>
  return
}

// -----

func.func @pointwise(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>) {
  // expected-error @+1 {{illegal schedule for generic: pointwise needs an unpadded 1x1 kernel}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [1, 8, 1]>)
      : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x6x6xf32>
  return
}

// -----

func.func @gemm_groups(%x: tensor<1x6x8x8xf32>, %w: tensor<6x3x1x1xf32>) {
  // expected-error @+1 {{illegal schedule for generic: a work-group's output channels must lie in one group}}
  %y = graph.conv2d %x, %w groups 2 schedule (#schedule.gemm<tile = [4, 1, 1], workgroup = [1, 8, 1]>)
      : (tensor<1x6x8x8xf32>, tensor<6x3x1x1xf32>) -> tensor<1x6x8x8xf32>
  return
}

// -----

func.func @matrix_algorithm(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{illegal schedule for generic: the matrix core needs implicit GEMM}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [4, 8, 1], core = matrix>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @one_stage(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{illegal schedule for generic: one stage holds only a sum of one step}}
  %y = graph.conv2d %x, %w schedule (#schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], stages = 1>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @matrix_half(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{the matrix core has its own precision}}
  %y = graph.conv2d %x, %w schedule (#schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], core = matrix, half = true>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @packed(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{illegal schedule for generic: the packed core needs a depthwise layer}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [4, 8, 1], core = packed>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @winograd_halves(%x: tensor<1x16x4x4xf32>) {
  %w = graph.constant dense<1.0> : tensor<16x16x3x3xf32>
  // expected-error @+1 {{illegal schedule for generic: Winograd's values could overflow the halves of this core}}
  %y = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, multiply = #schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], core = matrix>>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @fused_winograd(%x: tensor<1x16x4x4xf32>) {
  %w = graph.constant dense<1.0> : tensor<16x16x3x3xf32>
  // expected-error @+1 {{illegal schedule for generic: a fused Winograd multiplies}}
  %y = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, fused = true, multiply = #schedule.direct<form = pointwise, tile = [4, 1, 2], workgroup = [4, 8, 2]>>)
      : (tensor<1x16x4x4xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @split(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{a split must divide the input channels}}
  %y = graph.conv2d %x, %w schedule (#schedule.split_k<parts = 3, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @depthwise(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{depthwise needs one input channel per group}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<form = depthwise, tile = [4, 1, 1], workgroup = [1, 8, 1]>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @gemm_rows(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{implicit GEMM needs a tile of one row}}
  %y = graph.conv2d %x, %w schedule (#schedule.gemm<tile = [4, 2, 1], workgroup = [1, 8, 1]>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @gemm_depth(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{implicit GEMM needs a depth of whole fours}}
  %y = graph.conv2d %x, %w schedule (#schedule.gemm<tile = [4, 1, 1], workgroup = [1, 8, 1], depth = 6>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @fma(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{a tile needs 1, 2 or a multiple of 4 channels}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<tile = [3, 1, 1], workgroup = [1, 8, 1]>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @subgroup(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{the subgroup core needs floats, 16 work-items}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1], core = subgroup>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @dot(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{the dot core needs 8-bit operands}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1], core = dot>)
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @group_sum(%x: tensor<1x8x4x4xf32>, %w: tensor<8x4x1x1xf32>) {
  // expected-error @+1 {{a group's inputs must divide evenly}}
  %y = graph.conv2d %x, %w groups 2 schedule (#schedule.direct<tile = [4, 1, 1], workgroup = [1, 1, 2]>)
      : (tensor<1x8x4x4xf32>, tensor<8x4x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @integer_half(%x: tensor<1x8x4x4xi8>, %w: tensor<8x8x1x1xi8>) {
  // expected-error @+1 {{an integer product has no half-precision form}}
  %y = graph.conv2d %x, %w schedule (#schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1], half = true>)
      : (tensor<1x8x4x4xi8>, tensor<8x8x1x1xi8>) -> tensor<1x8x4x4xi32>
  return
}

// -----

func.func @variable_weights(%x: tensor<1x8x8x8xf32>, %w: tensor<8x8x3x3xf32>) {
  // expected-error @+1 {{illegal schedule for generic: Winograd needs constant weights}}
  %y = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      : (tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @tiled_winograd(%x: tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x3x3xf32>
  // expected-error @+1 {{Winograd is a convolution alone, with one result and no local tensor}}
  %y = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      {graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 8>}
      : (tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @tiled_split(%x: tensor<1x8x8x8xf32>, %w: tensor<8x8x3x3xf32>) {
  // expected-error @+1 {{a split sum is a product alone, with one result and no local tensor}}
  %y = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.split_k<parts = 2, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      {graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 8>}
      : (tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @winograd_to_local(%x: tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x3x3xf32>
  %a = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      : (tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>
  // expected-error @+1 {{Winograd is a convolution alone, with one result and no local tensor}}
  %y = graph.map %a {graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 8>}
      : (tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @split_to_local(%x: tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x3x3xf32>
  %a = graph.conv2d %x, %w pads [1, 1, 1, 1] schedule (#schedule.split_k<parts = 2, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      : (tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>
  // expected-error @+1 {{a split sum is a product alone, with one result and no local tensor}}
  %y = graph.map %a {graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 8>}
      : (tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>) -> tensor<1x8x8x8xf32>
  return
}

// -----

func.func @winograd_from_local(%x: tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x3x3xf32>
  %a = graph.map %x : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>
  // expected-error @+1 {{Winograd is a convolution alone, with one result and no local tensor}}
  %y = graph.conv2d %a, %w pads [1, 1, 1, 1] schedule (#schedule.winograd<size = 2, fused = true, multiply = #schedule.direct<tile = [4, 1, 1], workgroup = [1, 8, 1]>>)
      {graph.tiling = #graph.tiling<box = [1, 8, 4, 4], items = 8>}
      : (tensor<1x8x8x8xf32, #graph.memory<nhwc, local, f32>>, tensor<8x8x3x3xf32>) -> tensor<1x8x8x8xf32>
  return
}

// -----

!rows = tensor<1x16x8xf32>
!scores = tensor<1x16x16xf32>
func.func @attention_among_others(%x: !rows, %y: tensor<1x8x16xf32>) -> !rows {
  // expected-error @+1 {{illegal schedule for generic}}
  %z = graph.kernel(%x, %y) : (!rows, tensor<1x8x16xf32>) -> !rows schedule #schedule.tile_and_fuse<
      tile = [1, 4, 1, 4], items = 64, ops = [#schedule.attention<queries = 4, keys = 4, tile = 1>]> {
  ^bb0(%q: !rows, %v: tensor<1x8x16xf32>):
    %s = graph.contract %q, %q : (!rows, !rows) -> !scores
    %p = graph.normalize softmax %s axes [2] : (!scores) -> !scores
    %r = graph.contract %p, %v : (!scores, tensor<1x8x16xf32>) -> !rows
    graph.yield %r : !rows
  }
  return %z : !rows
}
