//===- Networks.h - The models that convc report runs ---------------------===//

#ifndef CONVC_LIB_TUNING_NETWORKS_H
#define CONVC_LIB_TUNING_NETWORKS_H

#include <random>
#include <string>

namespace convc::tuning {

// Each returns MLIR, in which every constant is a splat.

/// A few small layers of drawn sizes.
std::string drawFloatLayers(std::mt19937 &random);
/// A convolution of bytes, with zero points.
std::string drawIntegerLayer(std::mt19937 &random);
std::string drawAttention(std::mt19937 &random);

/// Ten layers like those of a network for phones, of 0.6 GFLOP in all.
std::string getBenchmark();

} // namespace convc::tuning

#endif // CONVC_LIB_TUNING_NETWORKS_H
