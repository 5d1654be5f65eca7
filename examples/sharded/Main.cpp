// Fits a surface, with a share of each batch on each rank. No rank ever has the
// whole batch.
//
//   mpirun -n 4 train CHECKPOINT

#include "surface.h"

#include <hloc/sharding.h>
#include <mpi.h>

#include <cstdio>
#include <random>
#include <vector>

using hloc::models::Surface;

static void check(const hloc::Status &status) {
  if (status.ok())
    return;
  std::puts(status.message());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void train(MPI_Comm communicator, const char *checkpoint) {
  constexpr int kSteps = 300, kStepsPerLine = 100;
  hloc::SessionOptions options;
  options.distributed = true;
  options.communicator = static_cast<const void *>(&communicator);
  hloc::Result<Surface> surface = Surface::create(options);
  check(surface.error());
  check(surface->init());

  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  hloc::RunOptions run;
  run.entry = 1; // train, which follows init
  run.shards = true;
  int64_t count = 0;
  hloc_tensor_shard(hloc_model_input(surface->model.get(), run.entry, 1), rank,
                    nullptr, &count);
  std::vector<float> points(2 * count), heights(count);
  std::mt19937 random(rank);
  std::uniform_real_distribution<float> coordinate(-1, 1);

  for (int step = 1; step <= kSteps; ++step) {
    for (int64_t i = 0; i < count; ++i) {
      float x = points[2 * i] = coordinate(random);
      float y = points[2 * i + 1] = coordinate(random);
      heights[i] = x * y;
    }
    std::vector<float> loss(1);
    check(surface->session.run({hloc::input(points), hloc::input(heights)},
                               {hloc::output(loss)}, run));
    if (rank == 0 && (step == 1 || step % kStepsPerLine == 0))
      std::printf("step %d: loss %.4f\n", step, loss[0]);
  }
  check(surface->session.saveVariables(checkpoint));
}

int main(int argc, char **argv) {
  if (argc != 2) {
    std::puts("usage: mpirun -n DEVICES train CHECKPOINT");
    return 2;
  }
  MPI_Init(&argc, &argv);
  train(MPI_COMM_WORLD, argv[1]);
  MPI_Finalize();
}
