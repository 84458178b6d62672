// Runs a program as a user would, and keeps what it printed.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "support.h"

namespace test {

struct Outcome {
  int status;  // as a shell gives it: 128 + n after signal n
  std::string out, err;
};

void wait_until(const auto& is_true) {
  for (int waited = 0; !is_true(); ++waited) {
    REQUIRE(waited < 60000);
    usleep(1000);
  }
}

class Process {
 public:
  // Starts words[0] in `folder`. A limit on the size of its files stands in for a full disk.
  Process(std::vector<std::string> words, const std::filesystem::path& folder,
          rlim_t max_file_bytes = RLIM_INFINITY) {
    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    const std::string out = streams_ / "out", err = streams_ / "err";
    id_ = fork();
    if (id_ == 0) {
      dup2(creat(out.c_str(), 0600), STDOUT_FILENO);
      dup2(creat(err.c_str(), 0600), STDERR_FILENO);
      const rlimit limit = {max_file_bytes, max_file_bytes};
      if (max_file_bytes != RLIM_INFINITY) setrlimit(RLIMIT_FSIZE, &limit);
      if (chdir(folder.c_str()) == 0) execv(argv[0], argv.data());
      _exit(127);
    }
    REQUIRE(id_ > 0);
  }

  ~Process() {
    if (id_ > 0) stop(SIGKILL);
  }

  std::string err_so_far() const { return contents_of(streams_ / "err"); }

  Outcome stop(int signal) {
    kill(id_, signal);
    return wait();
  }

  Outcome wait() {
    int status = 0;
    waitpid(id_, &status, 0);
    id_ = 0;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            contents_of(streams_ / "out"), err_so_far()};
  }

 private:
  Folder streams_;
  pid_t id_ = 0;
};

}  // namespace test
