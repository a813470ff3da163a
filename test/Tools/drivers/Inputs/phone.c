// An OpenCL library that makes the real device pass for a phone's GPU. It links
// the real library, where every function that it does not define is found.
//
// The environment's MOCK_<X> replaces the answer for CL_DEVICE_<X>.
// MOCK_KERNEL_LIMIT is the work-group size of every built kernel. MOCK_CHATTER
// is printed for each query, and with MOCK_SHOW_BUILDS each build's options.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static cl_int answer(const void *data, size_t bytes, void *value,
                     size_t *size) {
  if (value)
    memcpy(value, data, bytes);
  if (size)
    *size = bytes;
  return CL_SUCCESS;
}

// Splits the list of drivers in place, as some versions of Khronos's loader do.
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count) {
  char *drivers = getenv("OCL_ICD_FILENAMES");
  if (drivers)
    drivers[strcspn(drivers, ":")] = '\0';
  return REAL(clGetPlatformIDs)(room, ids, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info property,
                       size_t room, void *value, size_t *size) {
  const char *text = getenv("MOCK_CHATTER");
  if (text)
    puts(text);
#define IS(name)                                                               \
  (property == CL_DEVICE_##name && (text = getenv("MOCK_" #name)))
  if (IS(NAME) || IS(VENDOR) || IS(VERSION) || IS(PROFILE) || IS(EXTENSIONS))
    return answer(text, strlen(text) + 1, value, size);
  if (IS(MAX_READ_IMAGE_ARGS) || IS(MAX_WRITE_IMAGE_ARGS))
    return answer(&(cl_uint){atoi(text)}, sizeof(cl_uint), value, size);
  if (property == CL_DEVICE_TYPE)
    return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type),
                  value, size);
  return REAL(clGetDeviceInfo)(device, property, room, value, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info property, size_t room,
                                void *value, size_t *size) {
  const char *limit = getenv("MOCK_KERNEL_LIMIT");
  if (limit && property == CL_KERNEL_WORK_GROUP_SIZE)
    return answer(&(size_t){atoi(limit)}, sizeof(size_t), value, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, property, room, value,
                                        size);
}

cl_int clBuildProgram(cl_program program, cl_uint count,
                      const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
  if (getenv("MOCK_SHOW_BUILDS"))
    puts(options);
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}
