// REQUIRES: opencl
// RUN: convc verify %s | FileCheck %s
// RUN: convc verify %s --weights int4 | FileCheck %s
// RUN: convc verify %s --tune 0.1 | FileCheck %s
// RUN: not convc verify %s --precision f16 2>&1 | FileCheck %s --check-prefix=HALF

// CHECK: device:
// CHECK: output 0: error {{.*}} matches
// HALF: output 0: {{.*}} differs
// HALF-NEXT: error INF against the original model
// HALF: error: {{.*}}verify.mlir: amplify overflows f16: its result reaches {{.*}}; compile with --calibrate DIR, {{.*}} or with --precision f32

!map = tensor<1x2x8x8xf32>
!weights = tensor<2x2x1x1xf32>

func.func @main(%x: !map) -> !map {
  %large = graph.constant dense<[[[[900.0]], [[100.0]]], [[[300.0]], [[-700.0]]]]> : !weights
  %small = graph.constant dense<0.001> : !weights
  %a = graph.conv2d %x, %large : (!map, !weights) -> !map loc("first")
  %b = graph.conv2d %a, %large activation relu : (!map, !weights) -> !map loc("amplify")
  %y = graph.conv2d %b, %small : (!map, !weights) -> !map loc("last")
  return %y : !map
}
