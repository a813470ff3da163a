// A kernel has the widest precision that one of its nodes asks for, or else the model's.
// DEFINE: %{compile} = convc compile %s -o %t.plan --target generic --conv-algo direct
// DEFINE: %{show} = convc inspect %t.plan --json | grep '"precision"' | tr -d ' \n'
// RUN: %{compile} --precision f16 && %{show} | FileCheck %s --check-prefix=HALF
// HALF: "f16",{{[^,]*}}"f16",{{[^,]*}}"f32",
// RUN: %{compile} --precision f16 --layer-precision '*/relu=f32' && %{show} | FileCheck %s --check-prefix=FUSED
// FUSED: "f32",{{[^,]*}}"f16",{{[^,]*}}"f32",
// RUN: %{compile} --layer-precision '*=f16' --layer-precision 'b[0]=f32' && %{show} | FileCheck %s --check-prefix=LAST
// LAST: "f16",{{[^,]*}}"f32",{{[^,]*}}"f16",

// RUN: not %{compile} --layer-precision 'z*=f16' 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: {{.*}}layers.mlir: --layer-precision 'z*' matches no node; one is named 'a/conv'
// RUN: not %{compile} --layer-precision a=f64 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: expected GLOB=f32, GLOB=f16 or GLOB=int8, found 'a=f64'
// RUN: not %{compile} --layer-precision c=int8 2>&1 | FileCheck %s --check-prefix=SAMPLES
// RUN: not %{compile} --precision int8 2>&1 | FileCheck %s --check-prefix=SAMPLES
// RUN: not %{compile} --max-error 0.1 2>&1 | FileCheck %s --check-prefix=SAMPLES
// SAMPLES: needs --calibrate
// RUN: not %{compile} --calibrate %S --max-error 0 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: --max-error needs a positive number

!map = tensor<1x8x4x4xf32>
!weights = tensor<8x8x1x1xf32>

func.func @main(%x: !map) -> !map {
  %w = graph.constant dense<0.5> : !weights
  %a = graph.conv2d %x, %w : (!map, !weights) -> !map loc("a/conv")
  %r = graph.unary relu %a : !map -> !map loc("a/relu")
  %b = graph.conv2d %r, %w : (!map, !weights) -> !map loc("b[0]")
  %c = graph.conv2d %b, %w {graph.precision = "f32"} : (!map, !weights) -> !map loc("c")
  return %c : !map
}
