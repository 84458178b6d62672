#include "world.h"

#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <thread>

namespace tiny::mpi {
namespace {

// A separate channel for "I have ended", so that no process mistakes that message for a sum.
MPI_Comm endings;
bool has_combined = false;  // whether it has worked with the others; after --help it has not

template <class Integer>
void combine(std::span<Integer> values, MPI_Datatype type, MPI_Op how) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, how,
                MPI_COMM_WORLD);
  has_combined = true;
}

}  // namespace

World World::join() {
  int provided = 0, own_number = 0, count = 0, neighbours = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_number);
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  MPI_Comm_dup(MPI_COMM_WORLD, &endings);
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  return {own_number, count, neighbours};
}

World::~World() { MPI_Finalize(); }

void World::add(std::span<int32_t> values) { combine(values, MPI_INT32_T, MPI_SUM); }
void World::add(std::span<int64_t> values) { combine(values, MPI_INT64_T, MPI_SUM); }

void World::keep_largest(std::span<int64_t> values) { combine(values, MPI_INT64_T, MPI_MAX); }

// A process that has trained without failing waits with no time limit, because the first process
// still has to work out its advice. Any other process waits two seconds. That is enough for an
// error that all have, such as a bad option.
World::Ending World::meet_at_end(bool has_failed) {
  using namespace std::chrono_literals;
  const bool is_patient = has_combined && !has_failed;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  first_failed_ = has_failed ? member : members;
  MPI_Request meeting{};
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed_, 1, MPI_INT, MPI_MIN, endings, &meeting);
  for (int have_met = 0; is_patient || std::chrono::steady_clock::now() < deadline;) {
    MPI_Test(&meeting, &have_met, MPI_STATUS_IGNORE);
    if (have_met) return {false, first_failed_};
    std::this_thread::sleep_for(1ms);
  }
  return {true, member};
}

void World::end_all(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace tiny::mpi
