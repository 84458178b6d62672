#include "../../kernels/fail.h"
#include "load.h"

namespace tiny {

std::filesystem::path bundled_sample() {
  // An installed PREFIX/bin/tiny finds PREFIX/share/tiny/sample, wherever PREFIX has been moved to.
  std::error_code error;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
  auto installed = program.parent_path().parent_path() / "share/tiny/sample";
  if (!error && is_directory(installed, error)) return installed;

  std::filesystem::path in_source = TINY_DATA_DIR "/sample";
  if (is_directory(in_source, error)) return in_source;
  detail::fail("the bundled MNIST sample is in neither {} nor {}; give the path of a data set",
               installed.string(), in_source.string());
}

}  // namespace tiny
