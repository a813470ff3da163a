// RUN: convc-opt %s --split-input-file --verify-diagnostics

func.func @channels(%x: tensor<1x5x8x8xf32>, %w: tensor<4x3x1x1xf32>) {
  // expected-error @+1 {{expected 3 input channels for weights of shape 4x3x1x1 in 1 group(s), found 5}}
  %y = graph.conv2d %x, %w : (tensor<1x5x8x8xf32>, tensor<4x3x1x1xf32>) -> tensor<1x4x8x8xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x1x1xf32>) {
  // expected-error @+1 {{expected strides from 1 to}}
  %y = graph.conv2d %x, %w strides [0, 1] : (tensor<1x3x8x8xf32>, tensor<4x3x1x1xf32>) -> tensor<1x4x8x8xf32>
  return
}

// -----

func.func @result(%x: tensor<1x3x8x8xf32>, %w: tensor<4x3x3x3xf32>) {
  // expected-error @+1 {{expected a result of shape 1x4x6x6, found 1x4x8x8}}
  %y = graph.conv2d %x, %w : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x8x8xf32>
  return
}

// -----

// expected-error @+1 {{clip takes 2 constants, found 1}}
#activation = #graph.activation<clip(0.0)>

// -----

func.func @broadcast(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast 2x3 with 2}}
  %y = graph.binary add %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @slice(%x: tensor<4xf32>) {
  // expected-error @+1 {{a slice from 1 to 5 leaves an axis of length 4}}
  %y = graph.slice %x starts [1] steps [2] : tensor<4xf32> -> tensor<3xf32>
  return
}

// -----

func.func @epilogue(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected an epilogue over 'f32', 'f32'}}
  %y = graph.map %x with %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    graph.yield %a : f32
  }
  return
}

// -----

func.func @short(%x: tensor<4xi32>) {
  %y = graph.map %x : (tensor<4xi32>) -> tensor<4xi32> {
  ^bb0(%a: i32):
    // expected-error @+1 {{cannot convert to or compute in 'i16'}}
    %short = arith.trunci %a : i32 to i16
    graph.yield %a : i32
  }
  return
}

// -----

func.func @wide_bits(%x: tensor<4xi64>) {
  %y = graph.map %x : (tensor<4xi64>) -> tensor<4xi64> {
  ^bb0(%a: i64):
    // expected-error @+1 {{an epilogue can reinterpret only 32 bits}}
    %real = arith.bitcast %a : i64 to f64
    graph.yield %a : i64
  }
  return
}

// -----

func.func @bit(%x: tensor<4xi32>) {
  %y = graph.map %x : (tensor<4xi32>) -> tensor<4xi32> {
  ^bb0(%a: i32):
    // expected-error @+1 {{cannot convert to or compute in 'i1'}}
    %bit = arith.trunci %a : i32 to i1
    graph.yield %a : i32
  }
  return
}

// -----

func.func @layout(%x: tensor<4xf32>) {
  // expected-error @+1 {{nhwc needs a tensor of rank 4}}
  %y = graph.map %x : (tensor<4xf32>) -> tensor<4xf32, #graph.memory<nhwc, buffer, f32>>
  return
}

// -----

func.func @local_layout(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{a local tensor is computed, and held in nhwc}}
  %y = graph.map %x : (tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32, #graph.memory<nc4hw4, local, f32>>
  return
}

// -----

func.func @local_view(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{a local tensor is computed, and held in nhwc}}
  %y = graph.reshape %x : tensor<1x16x4x4xf32> -> tensor<1x16x2x8xf32, #graph.memory<nhwc, local, f32>>
  return
}

// -----

func.func @packing(%x: tensor<1x96xf32>) {
  // expected-error @+1 {{expected a depth of whole fours}}
  %y = graph.unpack %x <block = 8, width = 1, depth = 12, k_width = 2> : tensor<1x96xf32> -> tensor<8x12x1x1xf32>
  return
}

// -----

func.func @zero_point(%x: tensor<1x4x2x2xui8>, %w: tensor<1x4x1x1xi8>) {
  // expected-error @+1 {{expected a zero point from -128 to 127, found 200}}
  %y = graph.conv2d %x, %w zero_points [200, 200] : (tensor<1x4x2x2xui8>, tensor<1x4x1x1xi8>) -> tensor<1x1x2x2xi32>
  return
}

// -----

func.func @other_sign(%x: tensor<4xui8>) {
  // expected-error @+1 {{cannot hold 'ui8' as 'i8'}}
  %y = graph.map %x : (tensor<4xui8>) -> tensor<4xui8, #graph.memory<nchw, buffer, i8>>
  return
}

// -----

func.func @contract_rank(%a: tensor<8x16xf32>, %b: tensor<4x16xf32>) {
  // expected-error @+1 {{expected operands of shapes BxMxK and BxNxK, found 8x16 and 4x16}}
  %y = graph.contract %a, %b : (tensor<8x16xf32>, tensor<4x16xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @contract_sum(%a: tensor<1x8x16xf32>, %b: tensor<1x16x4xf32>) {
  // expected-error @+1 {{found 1x8x16 and 1x16x4}}
  %y = graph.contract %a, %b : (tensor<1x8x16xf32>, tensor<1x16x4xf32>) -> tensor<1x8x4xf32>
  return
}

// -----

func.func @contract_batch(%a: tensor<2x8x16xf32>, %b: tensor<1x4x16xf32>) {
  // expected-error @+1 {{found 2x8x16 and 1x4x16}}
  %y = graph.contract %a, %b : (tensor<2x8x16xf32>, tensor<1x4x16xf32>) -> tensor<2x8x4xf32>
  return
}

// -----

func.func @contract_result(%a: tensor<1x8x16xf32>, %b: tensor<1x4x16xf32>) {
  // expected-error @+1 {{expected a result of shape 1x8x4, found 1x4x8}}
  %y = graph.contract %a, %b : (tensor<1x8x16xf32>, tensor<1x4x16xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @contract_types(%a: tensor<1x8x16xf32>, %b: tensor<1x4x16xi8>) {
  // expected-error @+1 {{expected f32 operands, or an 8-bit input and i8 weights, found 'f32' and 'i8'}}
  %y = graph.contract %a, %b : (tensor<1x8x16xf32>, tensor<1x4x16xi8>) -> tensor<1x8x4xf32>
  return
}

// -----

func.func @contract_zero_points(%a: tensor<1x8x16xf32>, %b: tensor<1x4x16xf32>) {
  // expected-error @+1 {{zero points need 8-bit operands}}
  %y = graph.contract %a, %b zero_points [1, 0] : (tensor<1x8x16xf32>, tensor<1x4x16xf32>) -> tensor<1x8x4xf32>
  return
}

// -----

func.func @roll(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected a start below 4, found 4}}
  %y = graph.roll %x axis 0 start 4 : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @norm_groups(%x: tensor<1x6xf32>) {
  // expected-error @+1 {{expected groups that divide axis 1, and that axis to be normalised, found 4 groups}}
  %y = graph.normalize standard %x axes [1] groups 4 : (tensor<1x6xf32>) -> tensor<1x6xf32>
  return
}

// -----

func.func @unfold(%x: tensor<4xf32>) {
  // expected-error @+1 {{a window that spans 5 does not fit a padded input of 4}}
  %y = graph.unfold %x axis 0 size 3 stride 1 dilation 2 : tensor<4xf32> -> tensor<1x3xf32>
  return
}

// -----

func.func @gather_source(%x: tensor<12xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{expected a source_shape with the elements of 12}}
  %y = graph.gather %x, %i axis 0 {source_shape = array<i64: 3, 5>, source_extents = array<i64: 0, 0>}
      : (tensor<12xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_elements(%x: tensor<4x3xf32>, %i: tensor<2x2xi32>) {
  // expected-error @+1 {{cannot gather elements of 4x3 by indices of shape 2x2}}
  %y = graph.gather %x, %i axis 0 elementwise : (tensor<4x3xf32>, tensor<2x2xi32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @suppress(%scores: tensor<1x9xf32>, %boxes: tensor<1x8x4xf32>) {
  // expected-error @+1 {{expected boxes of shape 1x9x4, found 1x8x4}}
  %y = graph.suppress %scores, %boxes count 2 overlap 0.5 : (tensor<1x9xf32>, tensor<1x8x4xf32>) -> tensor<1x2xi32>
  return
}

// -----

func.func @recur(%x: tensor<5x1x1x8x4xf32>, %w: tensor<1x8x8x4xf32>, %h: tensor<1x1x8x1xf32>) {
  // expected-error @+1 {{expected weights of shape 1x8x8x4 and states of shape 1x1x8x2}}
  %y = graph.recur lstm %x, %w, %h : (tensor<5x1x1x8x4xf32>, tensor<1x8x8x4xf32>, tensor<1x1x8x1xf32>) -> tensor<5x1x1x8x2xf32>
  return
}
