//===- convc_gles.h - The application's own EGL context -------------------===//
//
// Runs a plan that was compiled with --backend gles in the application's
// context, and among its commands. The rules of convc.h hold here too.
//
// Contexts. A session of a device from convc_device_open_for has a headless
// context of its own. Each call makes the session's context current, unless it
// is, and then restores what was. That fails while another thread has it.
//
// State. In its context a session changes the current program, and the shader
// storage, uniform and copy bindings. It also clears pending errors.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_CONVC_GLES_H
#define CONVC_RUNTIME_CONVC_GLES_H

#include "convc.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// NOLINTBEGIN(modernize-*,readability-identifier-naming)

/// Wraps this thread's current context, which must be OpenGL ES 3.1 or later.
/// Sessions of the device live in it, and must be freed before it is destroyed.
convc_status convc_gles_device_adopt(convc_device **device);

/// Leaves the session's context current on this thread, which spares each later
/// call two switches. No other thread may then use or free the session, until
/// convc_gles_release, or until this thread makes another context current.
convc_status convc_gles_acquire(convc_session *session);
convc_status convc_gles_release(convc_session *session);

/// Gives the name of the buffer that holds a port, and the port's offset in it,
/// which suits glBindBufferRange. The application's own commands may then write
/// an input or read an output. An input that was asked for counts as written.
convc_status convc_gles_input_buffer(convc_session *session, size_t index,
                                     uint32_t *buffer, size_t *offset);
convc_status convc_gles_output_buffer(convc_session *session, size_t index,
                                      uint32_t *buffer, size_t *offset);

/// Issues a run, and returns without waiting. Memory barriers order it after
/// the context's earlier commands, and before its later ones.
convc_status convc_gles_enqueue(convc_session *session);

// NOLINTEND(modernize-*,readability-identifier-naming)

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif // CONVC_RUNTIME_CONVC_GLES_H
