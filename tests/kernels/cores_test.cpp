// The quota of processor time, read from mock folders.
#include "../../kernels/runtime/platform.h"

#include <fstream>
#include <map>

#include "../support.h"

namespace {

// `groups` is /proc/self/cgroup, and `files` are under /sys/fs/cgroup. The host has 64 cores.
int cores_given(const std::string& groups, const std::map<std::string, std::string>& files) {
  const test::Folder root;
  const auto put = [](const std::filesystem::path& path, const std::string& text) {
    create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  put(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) put(root / "sys/fs/cgroup" / name, text);
  return tiny::detail::cores_within_quota(64, root.path());
}

}  // namespace

TEST_CASE("a cgroup v2 quota limits the cores, rounded up") {
  CHECK(cores_given("0::/", {{"cpu.max", "200000 100000"}}) == 2);
  CHECK(cores_given("0::/", {{"cpu.max", "125000 50000"}}) == 3);
  CHECK(cores_given("0::/", {{"cpu.max", "1000 100000"}}) == 1);
  CHECK(cores_given("0::/", {{"cpu.max", "17592186044415 1000"}}) == 64);
#ifndef _WIN32  // where no folder can have this name
  CHECK(cores_given("0::/a:b c", {{"a:b c/cpu.max", "200000 100000"}}) == 2);
#endif
}

TEST_CASE("the tightest quota of a group and its parents counts") {
  const std::map<std::string, std::string> files = {{"a/cpu.max", "400000 100000"},
                                                    {"a/free/cpu.max", "max 100000"},
                                                    {"a/loose/cpu.max", "800000 100000"},
                                                    {"a/tight/cpu.max", "100000 100000"}};
  CHECK(cores_given("0::/a/free", files) == 4);
  CHECK(cores_given("0::/a/loose", files) == 4);
  CHECK(cores_given("0::/a/tight", files) == 1);
  CHECK(cores_given("0::/b", files) == 64);
}

TEST_CASE("a cgroup v1 quota limits the cores") {
  const std::map<std::string, std::string> files = {{"cpu/a/cpu.cfs_quota_us", "150000"},
                                                    {"cpu/a/cpu.cfs_period_us", "100000"},
                                                    {"cpu/a/b/cpu.cfs_quota_us", "-1"},
                                                    {"cpu/a/b/cpu.cfs_period_us", "100000"}};
  CHECK(cores_given("3:cpuset:/\n2:cpu,cpuacct:/a/b\n0::/", files) == 2);
  CHECK(cores_given("2:cpuacct,cpu:/a", files) == 2);
  CHECK(cores_given("3:cpuset:/a\n2:cpuacct:/a\n1:cpu:/", files) == 64);
  // Docker gives the host's name for the group, but mounts the group itself at the top.
  CHECK(cores_given("1:cpu:/docker/1f", {{"cpu/cpu.cfs_quota_us", "200000"},
                                         {"cpu/cpu.cfs_period_us", "100000"}}) == 2);
}

TEST_CASE("without a quota that can be read, every core is used") {
  for (const char* text : {"max 100000", "", "200000", "200000 0", "nonsense"}) {
    CHECK(cores_given("0::/", {{"cpu.max", text}}) == 64);
  }
  CHECK(cores_given("nonsense", {}) == 64);
  CHECK(tiny::detail::cores_within_quota(64, test::Folder().path()) == 64);
}
