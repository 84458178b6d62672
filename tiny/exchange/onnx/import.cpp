#include "../../files/disk.h"
#include "../graph/formats.h"
#include "protobuf.h"

namespace tiny::detail::exchange {

Graph read_onnx(const std::string& path, const ImportOptions& options) {
  const std::string bytes = read_file(path, max_file_bytes);
  return about(path, [&] {
    Graph graph = parse(bytes, std::filesystem::path(path).parent_path());
    choose_output(graph, options.output);
    if (may_classify(graph, options)) skip_log_softmax(graph);
    graph.has_channels_last = graph.producer == "tf2onnx" || graph.producer == "keras2onnx";
    return graph;
  });
}

}  // namespace tiny::detail::exchange
