#include "vectors.h"

#include <set>

#include "../files/output_files.h"
#include "../graph/text_model.h"
#include "c/text.h"
#include "layer_vectors.h"

namespace tiny {
namespace detail::vectors {
namespace {

Json grid_as_json(const Quantization& grid) {
  return {{"scale", grid.scale},
          {"zero_point", grid.zero_point},
          {"min_code", grid.min_code},
          {"max_code", grid.max_code}};
}

// The files that an earlier run wrote into the folder, without their extensions. Nothing if `text`
// is not an index that tiny wrote.
std::optional<std::set<std::string>> names_in_index(const std::string& text) try {
  const Json index = Json::parse(text);
  auto names = index.value("older_files", std::set<std::string>());
  for (const Json& layer : index.at("layers")) {
    for (const Json& file : layer.at("files")) names.insert(file.at("name").get<std::string>());
  }
  if (names.empty()) return {};
  return names;
} catch (const Json::exception&) {
  return {};
}

class Writer {
 public:
  Writer(const FrozenModel& model, const std::string& folder) : model_(model), folder_(folder) {}

  void write(const Tensor& sample) {
    if (graph_of(model_).wiring.tokens() > 0) refuse_export("embedding", "test vectors");
    Tensor output;
    model_.run(sample, output, workspace_);

    const std::filesystem::path index = folder_ / "vectors.json";
    const auto earlier = names_in_index(present_text(index));
    older_files_ = earlier.value_or(std::set<std::string>());
    Json layers = Json::array();
    for (int i = 1; i < graph_of(model_).wiring.size(); ++i) layers.push_back(add_layer(i));
    Json listing = {{"layers", layers}};
    // Files of another model stay in the folder. The next run must know that tiny wrote them.
    if (!older_files_.empty()) listing["older_files"] = older_files_;
    files_.push_back({index, listing.dump(1, ' ', false, Json::error_handler_t::replace) + '\n',
                      earlier.has_value()});
    write_with_folders(files_);
  }

 private:
  // A layer's name may be any text, and some file systems ignore case.
  std::string stem_for(const std::string& name) {
    std::string stem = c::identifier(name.substr(0, 60));
    while (!stems_.insert(c::in_capitals(stem)).second) stem += '_';
    return stem;
  }

  Json add_layer(int index) {
    const FrozenGraph& graph = graph_of(model_);
    const Link& link = graph.wiring[index];
    LayerVectors layer{
        graph.codes(link.inputs[0], buffers_of(workspace_)).data(),
        {{"name", link.name}, {"kind", link.kind_name}, {"options", Json::object()}}};
    for (const auto& option : graph.description.layers[index - 1].options) {
      std::visit([&](const auto& value) { layer.json["options"][option.first] = value; },
                 option.second);
    }
    const auto add_codes = [&](const std::string& role, int from) {
      Numbers codes = listed('u', 1, model_.codes(graph.wiring[from].name, workspace_).bytes);
      codes.dims = dims_of(graph.wiring[from].shape);
      layer.files.emplace_back(role, codes);
      return Json{{"layer", graph.wiring[from].name},
                  {"shape", codes.dims},
                  {"grid", grid_as_json(graph.grid(from))}};
    };
    for (size_t i = 0; i < link.inputs.size(); ++i) {
      layer.json["inputs"].push_back(
          add_codes(i == 0 ? "input" : fmt::format("input{}", i + 1), link.inputs[i]));
    }
    layer.json["output"] = add_codes("output", index);
    layer.add(graph.op(index));

    const std::string stem = stem_for(link.name);
    for (const auto& [role, numbers] : layer.files) {
      const std::string name = fmt::format("{}.{}", stem, role);
      const bool is_ours = older_files_.erase(name) > 0;
      files_.push_back({folder_ / (name + ".npy"), numbers.npy(), is_ours});
      files_.push_back({folder_ / (name + ".hex"), numbers.hex(), is_ours});
      layer.json["files"][role] = {
          {"name", name},
          {"type", fmt::format("{}int{}", numbers.kind == 'u' ? "u" : "", 8 * numbers.bytes)},
          {"shape", numbers.dims}};
    }
    return layer.json;
  }

  const FrozenModel& model_;
  std::filesystem::path folder_;
  Workspace workspace_;
  std::set<std::string> stems_, older_files_;
  std::vector<OutputFile> files_;
};

}  // namespace
}  // namespace detail::vectors

void export_vectors(const FrozenModel& model, const std::string& folder, const Tensor& sample) {
  detail::refuse_text_model(model.info(), "writing test vectors");
  if (sample.dims().n != 1) {
    detail::fail("test vectors are made from one sample, got {}", sample.dims().n);
  }
  detail::vectors::Writer(model, folder).write(sample);
}

}  // namespace tiny
