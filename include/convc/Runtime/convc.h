//===- convc.h - The runtime's C API --------------------------------------===//
//
// Load a plan, open a device, create a session from the two, then write the
// inputs, run and read the outputs as often as needed. convc_opencl.h adds the
// application's own queues, buffers and events, convc_gles.h its EGL context,
// and convc.hpp wraps this header for C++.
//
// Errors. A function that can fail returns a status, and convc_last_error()
// says why. A handle that it was to create is then set to NULL.
//
// Ownership. The caller frees each handle with its own function, which accepts
// NULL. Handles may be freed in any order: what several of them share lives
// until the last one goes. No function but convc_plan_load_mapped keeps a
// pointer that it was given. A returned pointer belongs to the handle that it
// came from, and lives as long.
//
// Threading. Plans and devices never change, and any number of threads may
// share them. A session serves one thread at a time, which need not be the one
// that created it. To run a plan from several threads, give each a session, and
// let those share their weights: see convc_session_options.
//
// Text. Strings are in UTF-8. That includes paths on Windows.
//
// A plan contains code: trust one as you would a program.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_CONVC_H
#define CONVC_RUNTIME_CONVC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming)

typedef struct convc_plan convc_plan;
typedef struct convc_device convc_device;
typedef struct convc_session convc_session;

/// Later versions may add failures: compare with CONVC_OK.
typedef enum convc_status {
  CONVC_OK = 0,
  /// A null pointer, a wrong index, name or size, or a run before its inputs.
  CONVC_INVALID_ARGUMENT = 1,
  /// A file could not be read.
  CONVC_IO_ERROR = 2,
  /// Not a plan, a damaged one, or one of a newer format.
  CONVC_INVALID_PLAN = 3,
  /// There is no device, or none matches the selector.
  CONVC_NO_DEVICE = 4,
  /// The plan needs more than the device offers.
  CONVC_UNSUPPORTED = 5,
  CONVC_OUT_OF_MEMORY = 6,
  /// The driver failed to build or to run the kernels.
  CONVC_DEVICE_ERROR = 7
} convc_status;

typedef enum convc_dtype {
  CONVC_FLOAT32 = 0,
  CONVC_FLOAT16 = 1,
  CONVC_INT8 = 2,
  CONVC_UINT8 = 3,
  CONVC_INT32 = 4,
  CONVC_INT64 = 5
} convc_dtype;

/// An input or an output: a dense row-major array in the host's byte order.
/// A plan's port has the largest shape, and a session's the present one. Later
/// versions may append fields.
typedef struct convc_port {
  const char *name;
  convc_dtype dtype;
  size_t rank;
  const int64_t *shape;
  size_t bytes;
  /// Both are NULL unless this is a plan's input that has a range of shapes.
  /// Each axis takes its length in `min_shape`, and every step up to `shape`.
  const int64_t *min_shape;
  const int64_t *steps;
} convc_port;

/// The extents of one array.
typedef struct convc_shape {
  size_t rank;
  const int64_t *extents;
} convc_shape;

/// Whether blocking runs replay a command buffer, on a device that has them.
typedef enum convc_replay {
  /// Time the first runs both ways, and keep the faster.
  CONVC_REPLAY_IF_FASTER = 0,
  CONVC_REPLAY_NEVER = 1,
  CONVC_REPLAY_ALWAYS = 2
} convc_replay;

/// Start from CONVC_SESSION_OPTIONS_INIT. Later versions may append fields, and
/// zero is always a field's default.
typedef struct convc_session_options {
  /// sizeof(convc_session_options), as the caller was compiled.
  size_t struct_size;
  /// A session of the same plan, or of another of its variants, on the same
  /// device. The new one uses its context, weights and built kernels instead of
  /// making its own. Another thread may be running it, but not freeing it.
  const convc_session *share;
  /// The folder that keeps built kernels between processes; "" for none. NULL
  /// stands for $CONVC_CACHE_DIR, $XDG_CACHE_HOME/convc or $HOME/.cache/convc;
  /// on Windows, for the first or %LOCALAPPDATA%\convc.
  const char *cache_dir;
  /// The most that the cache holds. Default: 256 MiB.
  size_t cache_bytes;
  /// The most threads that build kernels. Default: $CONVC_BUILD_THREADS, or
  /// what suits the driver.
  uint32_t build_threads;
  /// A convc_replay.
  uint32_t replay;
} convc_session_options;

#define CONVC_SESSION_OPTIONS_INIT                                             \
  {sizeof(convc_session_options), NULL, NULL, 0, 0, 0}

/// Returns the version of the library in use, as "MAJOR.MINOR.PATCH".
const char *convc_version(void);

/// Describes this thread's latest failure. Valid until its next one.
const char *convc_last_error(void);

/// Maps and checks a plan file, which must not be modified in place while the
/// plan lives.
convc_status convc_plan_load_file(const char *path, convc_plan **plan);
/// Copies and checks the contents of a plan file.
convc_status convc_plan_load_bytes(const void *data, size_t bytes,
                                   convc_plan **plan);
/// Checks the contents of a plan file, and uses them in place: a memory map, or
/// an array in the program. `data` must be aligned to 8 bytes, and stay as it
/// is until the plan and its variants are freed. Sessions do not need it.
convc_status convc_plan_load_mapped(const void *data, size_t bytes,
                                    convc_plan **plan);
void convc_plan_free(convc_plan *plan);

/// A file holds one variant of its model for each set of input shapes that it
/// was compiled for. A plan as loaded is variant 0.
size_t convc_plan_variant_count(const convc_plan *plan);
/// Creates a plan for another variant of the same file, without copying.
convc_status convc_plan_variant(const convc_plan *plan, size_t index,
                                convc_plan **variant);
/// Finds the variant that takes `shapes`, one for each input in graph order.
convc_status convc_plan_find_variant(const convc_plan *plan,
                                     const convc_shape *shapes, size_t count,
                                     size_t *index);

size_t convc_plan_input_count(const convc_plan *plan);
size_t convc_plan_output_count(const convc_plan *plan);
size_t convc_plan_dispatch_count(const convc_plan *plan);
/// Ports are in graph order. Both return NULL past the last one.
const convc_port *convc_plan_input(const convc_plan *plan, size_t index);
const convc_port *convc_plan_output(const convc_plan *plan, size_t index);
/// Both find the index of the first port with exactly that name. Without one,
/// they give CONVC_INVALID_ARGUMENT, and the error lists the names.
convc_status convc_plan_find_input(const convc_plan *plan, const char *name,
                                   size_t *index);
convc_status convc_plan_find_output(const convc_plan *plan, const char *name,
                                    size_t *index);

/// Finds a device on any platform. `selector` is "gpu", "cpu", an index of one
/// or two digits, or part of a device's or platform's name, in any case. NULL
/// stands for $CONVC_DEVICE, or else any device. Among matches a GPU wins. The
/// device is OpenCL's, unless the selector is "gles" or starts with "gles:".
convc_status convc_device_open(const char *selector, convc_device **device);
/// Does the same among the devices of the back end that `plan` needs.
convc_status convc_device_open_for(const convc_plan *plan, const char *selector,
                                   convc_device **device);
void convc_device_free(convc_device *device);
const char *convc_device_name(const convc_device *device);

/// Builds the kernels, uploads the weights and allocates all that a run needs.
convc_status convc_session_create(const convc_plan *plan,
                                  const convc_device *device,
                                  convc_session **session);
/// Does the same with `options`, which may be NULL.
convc_status convc_session_create_with(const convc_plan *plan,
                                       const convc_device *device,
                                       const convc_session_options *options,
                                       convc_session **session);
void convc_session_free(convc_session *session);

/// Gives an input another of the shapes that its port takes; at first it has
/// the largest. This builds and allocates nothing. The input must then be
/// written again, unless it is in the application's buffer. Any other shape
/// gives CONVC_INVALID_ARGUMENT, and changes nothing. Axes that the model names
/// alike must agree by the next run.
convc_status convc_session_set_input_shape(convc_session *session, size_t index,
                                           convc_shape shape);
/// Both give a port with its present shape, which holds until the session's
/// next run or change of shape. A length that depends on data is that of the
/// latest run, which this waits for, and may be zero; before a run, it is the
/// largest.
convc_status convc_session_input(convc_session *session, size_t index,
                                 const convc_port **port);
convc_status convc_session_output(convc_session *session, size_t index,
                                  const convc_port **port);

/// Copies an input to the device, where it stays until it is written again.
/// `bytes` must be those of the session's port.
convc_status convc_session_write_input(convc_session *session, size_t index,
                                       const void *data, size_t bytes);
/// Runs the plan and waits for it, without allocating. Every input must have
/// been written.
convc_status convc_session_run(convc_session *session);
/// Copies out a result of the latest run. `bytes` must be those of the
/// session's port.
convc_status convc_session_read_output(convc_session *session, size_t index,
                                       void *data, size_t bytes);
/// Runs the plan once, and stores the device's time for each dispatch. `count`
/// must be convc_plan_dispatch_count(). One that this size leaves out takes
/// zero.
convc_status convc_session_profile(convc_session *session, double *microseconds,
                                   size_t count);

// NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming)

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif // CONVC_RUNTIME_CONVC_H
