// hloc-run-raw MODEL.so < INPUTS > OUTPUTS
//
// Runs an artifact on the bytes of its tensors, one after another. It needs
// nothing but the runtime, so it is easy to build for another processor.

#include "hloc/hloc.hpp"

#include <cstdio>

static int fail(const char *message) {
  std::fprintf(stderr, "hloc-run-raw: %s\n", message);
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return fail("usage: hloc-run-raw MODEL.so < INPUTS > OUTPUTS");
  auto model = hloc::Model::load(argv[1]);
  if (!model)
    return fail(model.error().message());
  auto session = hloc::Session::create(*model);
  if (!session)
    return fail(session.error().message());

  std::vector<std::vector<char>> storage;
  auto allocate = [&](const std::vector<hloc_tensor_info> &tensors) {
    std::vector<hloc_buffer> buffers;
    buffers.reserve(tensors.size());
    for (const hloc_tensor_info &tensor : tensors)
      buffers.push_back(hloc::rawBuffer(
          storage.emplace_back(tensor.size).data(), tensor.size));
    return buffers;
  };
  std::vector<hloc_buffer> inputs = allocate(model->inputs()),
                           outputs = allocate(model->outputs());
  for (const hloc_buffer &input : inputs)
    if (std::fread(input.data, 1, input.size, stdin) != input.size)
      return fail("the inputs are too short");
  if (hloc::Status status = session->run(inputs, outputs); !status.ok())
    return fail(status.message());
  for (const hloc_buffer &output : outputs)
    std::fwrite(output.data, 1, output.size, stdout);
}
