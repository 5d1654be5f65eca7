/* app [cpu | gpu:N]
 *
 * Runs layer.mlir, which is linked in. */

#include "layer.h"

#include <stdio.h>

int main(int argc, char **argv) {
  float x[LAYER_INPUT_0_ELEMENTS] = {1, 2, 3}, y[LAYER_OUTPUT_0_ELEMENTS];
  hloc_buffer input = {.data = x, .size = sizeof x};
  hloc_buffer output = {.data = y, .size = sizeof y};
  hloc_session_options options = {.struct_size = sizeof options,
                                  .device = argc > 1 ? argv[1] : NULL};
  hloc_model *model = NULL;
  hloc_session *session = NULL;

  hloc_status *error = hloc_model_from_artifact(layer_artifact(), NULL, &model);
  if (!error)
    error = hloc_session_create(model, &options, &session);
  if (!error)
    error = hloc_session_run(session, NULL, &input, 1, &output, 1);
  if (error)
    fprintf(stderr, "app: %s\n", hloc_status_get_message(error));
  else
    printf("%s: y = [%g %g]\n", hloc_session_device(session), y[0], y[1]);

  int status = error != NULL;
  hloc_status_destroy(error);
  hloc_session_destroy(session);
  hloc_model_destroy(model);
  return status;
}
