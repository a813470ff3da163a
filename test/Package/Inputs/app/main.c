//===- main.c - Runs an embedded plan from C ------------------------------===//

#include "square.h"

#include <convc/Runtime/convc.h>

#include <stdio.h>

int main(void) {
  convc_plan *plan = NULL;
  convc_device *device = NULL;
  convc_session *session = NULL;
  float x[] = {1, 2, 3, 4}, y[4];

  int failed = convc_plan_load_mapped(square_plan, square_plan_size, &plan);
  if (!failed) {
    const convc_port *input = convc_plan_input(plan, 0);
    printf("%s: %zu bytes\n", input->name, input->bytes);
  }
  failed = failed || convc_device_open(NULL, &device) ||
           convc_session_create(plan, device, &session) ||
           convc_session_write_input(session, 0, x, sizeof x) ||
           convc_session_run(session) ||
           convc_session_read_output(session, 0, y, sizeof y);
  if (failed)
    printf("error: %s\n", convc_last_error());
  else
    printf("y: %g %g %g %g\n", y[0], y[1], y[2], y[3]);

  convc_session_free(session);
  convc_device_free(device);
  convc_plan_free(plan);
  return failed;
}
