// The processes that mpirun started, as a Team. Only world.cpp calls MPI, whose default is to end
// them all if a call fails.
#pragma once

#include <optional>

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

  // Waits for the others to end too, and returns the first that has failed, or else `members`.
  // Returns nothing if they seem to be going on, and so are waiting for this one in vain.
  std::optional<int> meet_at_end(bool has_failed);
  [[noreturn]] static void end_all(int status);

 private:
  World(int own_number, int count, int neighbours)
      : Team(own_number, count), neighbours_(neighbours) {}

  int neighbours_;
  bool has_begun_ = false;
  int first_failed_ = 0;  // MPI may write here for as long as it runs
};

}  // namespace tiny::mpi
