// RUN: convc-opt %s --fusion-form-kernels=half=true --graph-relax-epilogues \
// RUN:   | FileCheck %s --check-prefixes=CHECK,UNIT
// RUN: sed 's/nvidia-sm90/generic/' %s | convc-opt --fusion-form-kernels=half=true --graph-relax-epilogues \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GENERIC

// In f32 nothing changes.
// RUN: diff <(convc-opt %s --fusion-form-kernels) <(convc-opt %s --fusion-form-kernels --graph-relax-epilogues)

!floats = tensor<8xf32>

module attributes {convc.target = "nvidia-sm90"} {

// CHECK-LABEL: @approximates
// CHECK: %[[QUARTER:.*]] = arith.constant 2.5{{0*}}e-01
// CHECK: arith.mulf %{{.*}}, %[[QUARTER]] : f32
// CHECK: math.exp %{{.*}} fastmath<afn>
// CHECK: arith.divf %{{.*}} fastmath<afn>
func.func @approximates(%x: !floats) -> !floats {
  %y = graph.map %x : (!floats) -> !floats {
  ^bb0(%a: f32):
    %four = arith.constant 4.0 : f32
    %b = arith.divf %a, %four : f32
    %c = math.exp %b : f32
    %d = arith.divf %a, %c : f32
    graph.yield %d : f32
  }
  return %y : !floats
}

// CHECK-LABEL: @reciprocal_underflows
// CHECK-NOT: arith.mulf
// CHECK: arith.divf
func.func @reciprocal_underflows(%x: !floats) -> !floats {
  %y = graph.map %x : (!floats) -> !floats {
  ^bb0(%a: f32):
    %huge = arith.constant 3.0e38 : f32
    %b = arith.divf %a, %huge : f32
    graph.yield %b : f32
  }
  return %y : !floats
}

// The codes' span becomes 0 to 1, and 1.5 * 2^23 has the bits 1262485504.
// CHECK-LABEL: @quantises
// CHECK: %[[EXP:.*]] = math.exp %{{.*}} fastmath<afn>
// GENERIC-NEXT: math.roundeven
// UNIT: arith.constant 0.00392156886
// UNIT-NEXT: arith.mulf %[[EXP]]
// UNIT-NEXT: arith.constant 0.513725519
// UNIT-NEXT: arith.addf
// UNIT-NEXT: arith.constant 0.0{{0*}}e+00
// UNIT-NEXT: arith.maxnumf
// UNIT-NEXT: arith.constant 1.0{{0*}}e+00
// UNIT-NEXT: arith.minnumf
// UNIT-NEXT: arith.constant 2.55{{0*}}e+02
// UNIT-NEXT: arith.mulf
// UNIT-NEXT: arith.constant 0x4B3FFF80
// UNIT-NEXT: arith.addf
// UNIT-NEXT: arith.bitcast
// UNIT-NEXT: arith.constant 1262485504
// UNIT-NEXT: arith.subi
func.func @quantises(%x: !floats) -> tensor<8xi8> {
  %y = graph.map %x : (!floats) -> tensor<8xi8> {
  ^bb0(%a: f32):
    %zero = arith.constant 3.0 : f32
    %low = arith.constant -128.0 : f32
    %high = arith.constant 127.0 : f32
    %b = math.exp %a : f32
    %c = math.roundeven %b : f32
    %d = arith.addf %c, %zero : f32
    %e = arith.maxnumf %d, %low : f32
    %f = arith.minnumf %e, %high : f32
    %code = arith.fptosi %f : f32 to i32
    graph.yield %code : i32
  }
  return %y : tensor<8xi8>
}

// The last scale joins the bias and the scale before it, and the ReLU the bounds.
// CHECK-LABEL: @folds_scale
// GENERIC-DAG: graph.constant dense<8.0{{0*}}e+00> : tensor<8xf32>
// GENERIC-DAG: arith.constant 1.2{{0*}}e+01
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
// GENERIC-NEXT: math.roundeven
// UNIT-NOT: arith.mulf
// UNIT: arith.maxnumf
// UNIT-NOT: arith.maxnumf
// CHECK: graph.yield
func.func @folds_scale(%x: !floats) -> tensor<8xui8> {
  %bias = graph.constant dense<2.0> : !floats
  %y = graph.map %x with %bias : (!floats, !floats) -> tensor<8xui8> {
  ^bb0(%a: f32, %shift: f32):
    %zero = arith.constant 0.0 : f32
    %step = arith.constant 0.25 : f32
    %three = arith.constant 3.0 : f32
    %high = arith.constant 255.0 : f32
    %b = arith.mulf %a, %three : f32
    %c = arith.addf %b, %shift : f32
    %d = arith.maxnumf %c, %zero : f32
    %e = arith.divf %d, %step : f32
    %f = math.roundeven %e : f32
    %g = arith.maxnumf %f, %zero : f32
    %h = arith.minnumf %g, %high : f32
    %code = arith.fptosi %h : f32 to i32
    graph.yield %code : i32
  }
  return %y : tensor<8xui8>
}

// CHECK-LABEL: @other_widths
// CHECK: arith.divf {{.*}} : f16
// CHECK: math.erf {{.*}} : f16
func.func @other_widths(%x: !floats) -> !floats {
  %y = graph.map %x : (!floats) -> !floats {
  ^bb0(%a: f32):
    %three = arith.constant 3.0 : f16
    %b = arith.truncf %a : f32 to f16
    %c = arith.divf %b, %three : f16
    %d = math.erf %c : f16
    %e = arith.extf %d : f16 to f32
    graph.yield %e : f32
  }
  return %y : !floats
}

}
