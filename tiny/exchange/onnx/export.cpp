#include "../../../layers/linear.h"
#include "../../files/disk.h"
#include "exporter.h"
#include "onnx.h"
#include "protobuf.h"

namespace tiny {

void export_onnx(const Network& network, const std::string& path) {
  ModelDescription model = network.describe();
  const detail::Wiring& wiring = detail::graph_of(network).wiring;
  for (int i = 1; i < wiring.size(); ++i) {
    // ONNX has no connection tables, so the weights of missing connections are written as 0.
    if (const auto* product = dynamic_cast<const detail::LinearLayer*>(wiring[i].layer.get())) {
      const Tensor weights = product->real_weights().weights;
      model.layers[i - 1].arrays["weight"].values =
          std::vector<float>(weights.begin(), weights.end());
    }
  }
  detail::exchange::to_onnx::Exporter exporter(model, wiring, nullptr);
  detail::replace_file(path, detail::about(path, [&] { return serialize(exporter.run()); }));
}

void export_onnx(const FrozenModel& model, const std::string& path) {
  const detail::FrozenGraph& graph = detail::graph_of(model);
  // ONNX gets weights in groups as the ordinary int8 codes that they stand for.
  ModelDescription description = graph.description;
  for (int i = 1; i < graph.wiring.size(); ++i) {
    if (!graph.product(i)) continue;
    detail::store_without_groups(graph.weights(i).codes, description.layers[i - 1]);
  }
  detail::exchange::to_onnx::Exporter exporter(description, graph.wiring, &graph);
  detail::replace_file(path, serialize(exporter.run()));
}

}  // namespace tiny
