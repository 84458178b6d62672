// `mpirun -np N tiny-mpi train ...`: every process runs `tiny train`, and only the first one
// prints.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "../../kernels/runtime/machine.h"
#include "../../kernels/runtime/platform.h"
#include "../command/commands/train.h"
#include "../command/dispatch.h"
#include "world.h"

namespace tiny::mpi {
namespace {

using command::Status;

std::atomic<bool> has_ended;

Status run_command(World& world, const std::vector<std::string>& words) {
  const std::string first = words.empty() ? "" : words[0];
  if (first == "--version") return command::run(words);
  if (first == "--help" || first == "-h") return run_command(world, {"train", "--help"});
  if (first != "train") {
    throw command::UsageError("tiny-mpi only trains: mpirun -np N tiny-mpi train NET [OPTIONS]");
  }
  // Processes on one machine divide its cores, unless --threads says otherwise.
  const int cores =
      detail::cores_within_quota(static_cast<int>(std::thread::hardware_concurrency()), "/");
  set_threads(std::clamp(cores / world.members_on_this_machine(), 1, threads()));

  command::Train train(world);
  const std::optional<bool> json =
      command::parse(train, "Train on several processes: mpirun -np N tiny-mpi train ...", words);
  return json ? train.run(*json) : Status::done;
}

// After Ctrl-C, or when a process dies, mpirun sends SIGTERM to all processes and kills them a
// second later. If one has died, the others cannot stop cleanly, because they wait for its sums.
void watch_for_end(sigset_t ending, int member, int errors) {
  int signal = 0;
  sigwait(&ending, &signal);
  kill(getpid(), SIGINT);
  std::this_thread::sleep_for(std::chrono::milliseconds(700));
  if (has_ended || member > 1) return;  // if one has died, 0 or 1 is still alive to print
  dprintf(
      errors,
      "Process %d is told to end, but is busy, or waits for one that has died. If it cannot save "
      "in time, the same command with --resume goes on from the last save.\n",
      member);
}

Status run_as_member(const std::vector<std::string>& words) {
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &ending,
                  nullptr);  // before there are threads, so that it holds for all
  World world = World::join();
  setenv("NO_COLOR", "1", 1);  // mpirun gives it a terminal, even where the output goes to a file
  const int own_errors = dup(STDERR_FILENO);
  std::thread(watch_for_end, ending, world.member, own_errors).detach();
  if (!world.is_first()) {
    const int nowhere = open("/dev/null", O_WRONLY);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  }

  Status status = Status::failed;
  std::exception_ptr failure;
  try {
    status = run_command(world, words);
  } catch (...) {
    failure = std::current_exception();
  }
  std::fflush(stdout);
  has_ended = true;

  // If several processes fail in the same way, the error is printed once, by process 0 if it
  // failed.
  const World::Ending end = world.meet_at_end(failure != nullptr);
  if (end.is_early || (end.first_failed == world.member && !world.is_first())) {
    dup2(own_errors, STDERR_FILENO);
    command::note(
        fmt::format("Process {} of {} has ended, so all stop.", world.member, world.members));
  }
  status = command::reporting_errors([&] {
    if (failure) std::rethrow_exception(failure);
    return status;
  });
  if (end.is_early) World::end_all(static_cast<int>(failure ? status : Status::failed));
  return status;
}

}  // namespace
}  // namespace tiny::mpi

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then fails a write, as a full disk does
  return static_cast<int>(tiny::mpi::run_as_member({argv + 1, argv + argc}));
}
