// The processes that mpirun started, as a Team. Only world.cpp calls MPI, whose default is to end
// them all if a call fails.
#pragma once

#include "../../kernels/runtime/team.h"

namespace tiny::mpi {

class World final : public detail::Team {
 public:
  static World join();
  ~World() override;

  void add(std::span<int32_t> values) override;
  void add(std::span<int64_t> values) override;
  void keep_largest(std::span<int64_t> values) override;

  int members_on_this_machine() const { return neighbours_; }

  struct Ending {
    bool is_early;     // the others seem to be still running, and would wait forever
    int first_failed;  // otherwise: the first member that has failed, or `members` if none has
  };
  // Waits for the others to end too.
  Ending meet_at_end(bool has_failed);
  [[noreturn]] static void end_all(int status);

 private:
  World(int own_number, int count, int neighbours)
      : Team(own_number, count), neighbours_(neighbours) {}

  int neighbours_;
  int first_failed_ = 0;  // MPI may write here for as long as it runs
};

}  // namespace tiny::mpi
