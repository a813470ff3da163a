// RUN: convc-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope > %t
// RUN: FileCheck %s < %t
// RUN: convc-opt %t --split-input-file --mlir-print-local-scope | FileCheck %s

// CHECK: convc.target = #convc.target<"nvidia-sm90">}
module attributes {convc.target = #convc.target<"nvidia-sm90">} {}

// -----

// The nearest built-in target is the base, whichever was written.
// CHECK: #convc.target<"generic-gles">}
module attributes {convc.target = #convc.target<"generic", name = "generic-gles", backend = "gles",
    max_workgroup_size = 128, half_arithmetic = true>} {}

// -----

// CHECK: #convc.target<"adreno", clock_ghz = 0.123456789012345, costs = {buffered.waits = 0.000000001},
// CHECK-SAME: int64 = false, max_launch_multiplies = 5000000000, name = "my \22phone\22">}
module attributes {convc.target = #convc.target<"adreno", name = "my \"phone\"", int64 = false,
    wave_size = 64, max_launch_multiplies = 5000000000, clock_ghz = 0.123456789012345,
    costs = {buffered.waits = 1.0e-9}>} {}

// -----

// Each field stands for itself alone.
// CHECK: #convc.target<"nvidia-sm80", matrix_unit = "">}
module attributes {convc.target = #convc.target<"nvidia-sm80", matrix_unit = "">} {}

// -----

// A back end's limits apply.
// CHECK: #convc.target<"adreno", backend = "gles", constant_bytes = 0, max_image_size = 0, storage = "buffer">}
module attributes {convc.target = #convc.target<"adreno", backend = "gles">} {}

// -----

// expected-error @+1 {{unknown target 'abacus'}}
module attributes {convc.target = #convc.target<"abacus">} {}

// -----

// expected-error @+1 {{unknown field "beads"}}
module attributes {convc.target = #convc.target<"generic", beads = 10>} {}

// -----

// expected-error @+1 {{expected "wave_size" to be an integer from 1 to 1024, found 0.5}}
module attributes {convc.target = #convc.target<"generic", wave_size = 0.5>} {}

// -----

// expected-error @+1 {{expected "backend" to be one of "opencl", "gles", found "vulkan"}}
module attributes {convc.target = #convc.target<"generic", backend = "vulkan">} {}

// -----

// expected-error @+1 {{to agree on m, n, k and the number of lanes}}
module attributes {convc.target = #convc.target<"generic", matrix_sums = "N2 n4 m8">} {}
