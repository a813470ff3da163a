//===- SizeTables.h - The tables of a plan's sizes ------------------------===//

#ifndef CONVC_LIB_BACKENDS_SIZETABLES_H
#define CONVC_LIB_BACKENDS_SIZETABLES_H

#include "convc/Dialect/Graph/IR/Sizes.h"
#include "convc/Runtime/PlanFormat.h"

namespace convc {

/// Adds a kernel set of that many `dispatches`, or fails if a constant is too
/// large.
FailureOr<flatbuffers::Offset<schema::KernelSet>>
addKernelSet(flatbuffers::FlatBufferBuilder &builder, const graph::Sizes &sizes,
             int64_t dispatches);

flatbuffers::Offset<schema::Sizes>
addSizes(flatbuffers::FlatBufferBuilder &builder,
         ArrayRef<Dimension> dimensions,
         const std::vector<flatbuffers::Offset<schema::KernelSet>> &sets);

/// Adds the `limit` of a `plan.dispatch`, unless that is empty.
flatbuffers::Offset<schema::Limit>
addLimit(flatbuffers::FlatBufferBuilder &builder, ArrayRef<int64_t> limit);

flatbuffers::Offset<flatbuffers::Vector<int32_t>>
addIntegers(flatbuffers::FlatBufferBuilder &builder, ArrayRef<int64_t> numbers);

} // namespace convc

#endif // CONVC_LIB_BACKENDS_SIZETABLES_H
