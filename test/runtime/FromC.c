/* The API from plain C, with the artifact linked in. */

#include "hloc/hloc.h"

#include <stdio.h>

const struct hloc_artifact *hloc_get_artifact(void);

int main(void) {
  float x[4] = {1, 2, 3, 4}, y[4] = {0};
  int32_t shift = 10;
  hloc_buffer inputs[] = {{x, sizeof x}, {&shift, sizeof shift}};
  hloc_buffer output = {y, sizeof y};
  hloc_model *model = NULL;
  hloc_session *session = NULL;

  hloc_status *status =
      hloc_model_from_artifact(hloc_get_artifact(), NULL, &model);
  if (!status)
    status = hloc_session_create(model, NULL, &session);
  hloc_model_destroy(model);
  if (!status)
    status = hloc_session_run(session, NULL, inputs, 2, &output, 1);
  hloc_session_destroy(session);
  printf("%s y = %g ... %g\n", hloc_status_get_message(status), y[0], y[3]);
  hloc_status_destroy(status);
  return y[0] == 12 && y[3] == 18 ? 0 : 1;
}
