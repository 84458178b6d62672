// What stands in for the rest of this folder when TINY_TFLITE is off.
#include "../../graph/formats.h"
#include "../tflite.h"

namespace tiny {
namespace {

[[noreturn]] void refuse_tflite(const std::string& path) {
  detail::fail(
      "{}: this tiny was built without TensorFlow Lite's format; install libflatbuffers-dev and "
      "flatbuffers-compiler, and build it again, as ./run build does",
      path);
}

}  // namespace

detail::exchange::Graph detail::exchange::read_tflite(const std::string& path,
                                                      const ImportOptions&) {
  refuse_tflite(path);
}

void export_tflite(const FrozenModel&, const std::string& path) { refuse_tflite(path); }

}  // namespace tiny
