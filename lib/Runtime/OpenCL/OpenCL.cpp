//===- OpenCL.cpp - Ownership and errors for OpenCL calls -----------------===//

#include "OpenCL/OpenCL.h"

#include "Error.h"

using namespace convc::runtime;

/// Names the codes that the runtime's own calls can meet.
static const char *getCodeName(cl_int code) {
  switch (code) {
#define CODE(name)                                                             \
  case name:                                                                   \
    return #name
    CODE(CL_BUILD_PROGRAM_FAILURE);
    CODE(CL_COMPILER_NOT_AVAILABLE);
    CODE(CL_DEVICE_NOT_AVAILABLE);
    CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CODE(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    CODE(CL_INVALID_ARG_SIZE);
    CODE(CL_INVALID_ARG_VALUE);
    CODE(CL_INVALID_BUFFER_SIZE);
    CODE(CL_INVALID_BUILD_OPTIONS);
    CODE(CL_INVALID_COMMAND_QUEUE);
    CODE(CL_INVALID_CONTEXT);
    CODE(CL_INVALID_DEVICE);
    CODE(CL_INVALID_EVENT_WAIT_LIST);
    CODE(CL_INVALID_IMAGE_SIZE);
    CODE(CL_INVALID_KERNEL_ARGS);
    CODE(CL_INVALID_KERNEL_NAME);
    CODE(CL_INVALID_MEM_OBJECT);
    CODE(CL_INVALID_OPERATION);
    CODE(CL_INVALID_VALUE);
    CODE(CL_INVALID_WORK_GROUP_SIZE);
    CODE(CL_INVALID_WORK_ITEM_SIZE);
    CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CODE(CL_OUT_OF_HOST_MEMORY);
    CODE(CL_OUT_OF_RESOURCES);
#undef CODE
  default:
    return "OpenCL error";
  }
}

void opencl::check(cl_int code, std::string_view action) {
  if (code == CL_SUCCESS)
    return;
  bool isMemory =
      code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  fail(isMemory ? CONVC_OUT_OF_MEMORY : CONVC_DEVICE_ERROR, "cannot ", action,
       ": ", getCodeName(code), " (", code, ")");
}
