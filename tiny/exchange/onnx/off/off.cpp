// What stands in for the rest of this folder when TINY_ONNX is off.
#include "../../graph/formats.h"
#include "../onnx.h"

namespace tiny {
namespace {

[[noreturn]] void refuse_onnx(const std::string& path) {
  detail::fail(
      "{}: this tiny was built without ONNX; install libonnx-dev and libprotobuf-dev, and build "
      "it with -DTINY_ONNX=ON",
      path);
}

}  // namespace

detail::exchange::Graph detail::exchange::read_onnx(const std::string& path, const ImportOptions&) {
  refuse_onnx(path);
}

void export_onnx(const Network&, const std::string& path) { refuse_onnx(path); }
void export_onnx(const FrozenModel&, const std::string& path) { refuse_onnx(path); }

}  // namespace tiny
