// The public headers must stay valid C.
#define CL_TARGET_OPENCL_VERSION 120
#include "convc/Runtime/convc_gles.h"
#include "convc/Runtime/convc_opencl.h"

const convc_session_options defaultOptions = CONVC_SESSION_OPTIONS_INIT;
