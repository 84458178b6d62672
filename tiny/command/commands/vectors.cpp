#include <set>

#include "../../../kernels/runtime/layout.h"
#include "../../exchange/c/text.h"
#include "../../files/disk.h"
#include "../../files/output_files.h"
#include "../../graph/frozen_graph.h"
#include "../flags/sample_flags.h"
#include "../terminal/json.h"
#include "../terminal/terminal.h"
#include "command.h"

namespace tiny::command {
namespace {

// Whole numbers in row-major order, with the NumPy type that they are written in.
struct Numbers {
  char kind;  // 'u' or 'i'
  int bytes;
  std::vector<int> dims;
  std::vector<int64_t> values;

  std::string npy() const {
    std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   kind, bytes, detail::joined(dims, ", "));
    text.append(63 - (text.size() + 10) % 64, ' ') += '\n';
    text = fmt::format("\x93NUMPY\1{0}{1}{0}{2}", '\0', static_cast<char>(text.size()), text);
    for (const int64_t value : values) {
      for (int byte = 0; byte < bytes; ++byte) text += static_cast<char>(value >> 8 * byte);
    }
    return text;
  }

  std::string hex() const {
    std::string text;
    const uint64_t mask = ~uint64_t{0} >> (64 - 8 * bytes);
    for (const int64_t value : values) text += fmt::format("{:0{}x}\n", value & mask, 2 * bytes);
    return text;
  }
};

std::vector<int> dims_of(Shape shape) { return {shape.channels, shape.height, shape.width}; }

Numbers listed(char kind, int bytes, const auto& values) {
  return {kind, bytes, {static_cast<int>(values.size())}, {values.begin(), values.end()}};
}

Json grid_as_json(const Quantization& grid) {
  return {{"scale", grid.scale},
          {"zero_point", grid.zero_point},
          {"min_code", grid.min_code},
          {"max_code", grid.max_code}};
}

// The files and the JSON of one layer.
struct LayerVectors {
  const uint8_t* input;  // channels innermost
  Json json = {};
  std::vector<std::pair<std::string, Numbers>> files = {};

  void add_rescales(const std::vector<Rescale>& rescales) {
    std::vector<int> multipliers, shifts;
    for (const Rescale rescale : rescales) {
      multipliers.push_back(rescale.multiplier);
      shifts.push_back(rescale.shift);
    }
    json.update({{"multipliers", multipliers}, {"shifts", shifts}});
    files.insert(files.end(),
                 {{"multiplier", listed('i', 4, multipliers)}, {"shift", listed('u', 1, shifts)}});
  }

  // With the bias, in the output's order.
  Numbers accumulators(const detail::ProductOp& op) const {
    const detail::IntegerProduct& product = *op.product;
    const std::vector<int32_t>& bias = product.weights.bias;
    std::vector<uint8_t> rows(op.input.size());
    detail::to_planar(input, batch_of(1, op.input), rows.data());
    std::vector<int64_t> sums(op.output.size());
    const auto keep = [&](const detail::Sums& block) {
      block.integers([&](const auto* values) {
        for (int i = 0; i < block.count; ++i) {
          sums[block.first + i] = int64_t{values[i]} + bias[(block.first + i) % bias.size()];
        }
      });
    };
    detail::Scratch scratch;
    product.sum(std::max(op.rows, 1), op.rows > 0 ? rows.data() : input, keep, scratch);
    Numbers result{'i', 4, dims_of(op.output), sums};
    const int pixels = op.output.pixels();
    for (int i = 0; op.rows == 0 && i < op.output.size(); ++i) {
      result.values[i] = sums[i % pixels * op.output.channels + i / pixels];
    }
    for (int o = 0; o < std::ssize(bias); ++o) {
      if (product.largest_sum(o) > INT32_MAX) result.bytes = 8;
    }
    return result;
  }

  void operator()(const detail::ProductOp& op) {
    const QuantizedTensor& codes = op.product->weights.codes;
    const auto [filters, channels, height, width] = codes.dims;
    Numbers weights{
        codes.type == CodeType::int8 ? 'i' : 'u', 1, {filters, channels, height, width}, {}};
    for (int64_t i = 0; i < codes.dims.size(); ++i) weights.values.push_back(codes.code(i));
    files.insert(files.end(), {{"weight", weights},
                               {"bias", listed('i', 4, op.product->weights.bias)},
                               {"accumulator", accumulators(op)}});
    std::vector<Rescale> rescales(filters);
    for (int o = 0; o < filters; ++o) {
      json["weight_scales"].push_back(codes.grid(o).scale);
      json["weight_zero_points"].push_back(codes.grid(o).zero_point);
      rescales[o] = op.product->rescale(o);
    }
    add_rescales(rescales);
  }
  void operator()(const detail::AverageOp& op) { add_rescales(op.average.rescales); }
  void operator()(const detail::MulOp& op) { add_rescales({op.rescale}); }
  void operator()(const detail::AddOp& op) {
    std::vector<Rescale> terms(op.add.multipliers.size());
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = {op.add.multipliers[i], op.add.shift};
    add_rescales(terms);
  }
  void operator()(const detail::TfliteAddOp& op) {
    add_rescales({op.terms[0].rescale, op.terms[1].rescale, op.rescale});
  }
  void operator()(const detail::SoftmaxOp& op) {
    add_rescales({op.softmax.rescale});
    files.emplace_back("table", listed('u', 2, op.softmax.exponentials));
  }
  void operator()(const detail::TableOp& op) {
    files.emplace_back("table", listed('u', 1, op.table));
  }
  void operator()(const detail::ConcatOp& op) {
    Numbers tables{'u', 1, {static_cast<int>(op.tables.size()), 256}, {}};
    for (const auto& table : op.tables) {
      tables.values.insert(tables.values.end(), table.begin(), table.end());
    }
    files.emplace_back("table", tables);
  }
  // These only move codes, as their options say.
  void operator()(const detail::MaxPoolOp&) {}
  void operator()(const detail::UpsampleOp&) {}
  void operator()(const detail::ReshapeOp&) {}
  void operator()(const detail::PickOp&) {}
};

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

class Vectors : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_path_, "A frozen model, or one that is frozen for this");
    arguments.positional("SAMPLE", sample_path_, "A picture, or a file of samples");
    arguments.text("--out", "DIR", out_, "The folder to write to").required = true;
    sample_.declare(arguments);
  }

  Status run(bool json) override {
    Model model = Model::load(model_path_, sample_.pixels());
    if (!model.has_ranges()) {
      detail::fail("{}: it has no ranges yet; freeze it with tiny quantize --data", model_path_);
    }
    const FrozenModel frozen =
        model.frozen() ? *model.frozen()
                       : detail::about(model_path_, [&] { return freeze(*model.network()); });
    Tensor output;
    frozen.run(sample_.read(model, sample_path_), output, workspace_);

    const std::filesystem::path index = std::filesystem::path(out_) / "vectors.json";
    const auto earlier = names_in_index(detail::present_text(index));
    older_files_ = earlier.value_or(std::set<std::string>());
    Json layers = Json::array();
    for (int i = 1; i < detail::graph_of(frozen).wiring.size(); ++i) {
      layers.push_back(add_layer(frozen, i));
    }
    Json listing = {{"layers", layers}};
    // Files of another model stay in the folder. The next run must know that they are tiny's.
    if (!older_files_.empty()) listing["older_files"] = older_files_;
    files_.push_back({index, listing.dump(1, ' ', false, Json::error_handler_t::replace) + '\n',
                      earlier.has_value()});
    detail::write_with_folders(files_);

    sample_.note(model, sample_path_);
    if (json) {
      print_json({{"file", index.string()}, {"layers", layers.size()}});
    } else {
      fmt::print("Wrote the numbers of {}. {} lists them.\n", counted(std::ssize(layers), "layer"),
                 printable(index.string()));
    }
    return Status::done;
  }

 private:
  // A layer's name may be any text, and some file systems ignore case.
  std::string stem_for(const std::string& name) {
    std::string stem = detail::c::identifier(name.substr(0, 60));
    while (!stems_.insert(detail::c::in_capitals(stem)).second) stem += '_';
    return stem;
  }

  Json add_layer(const FrozenModel& model, int index) {
    const detail::FrozenGraph& graph = detail::graph_of(model);
    const detail::Link& link = graph.wiring[index];
    LayerVectors layer{
        detail::buffers_of(workspace_).codes[link.inputs[0]].data(),
        {{"name", link.name}, {"kind", link.kind_name}, {"options", Json::object()}}};
    for (const auto& option : graph.description.layers[index - 1].options) {
      std::visit([&](const auto& value) { layer.json["options"][option.first] = value; },
                 option.second);
    }
    const auto add_codes = [&](const std::string& role, int from) {
      Numbers codes = listed('u', 1, model.codes(graph.wiring[from].name, workspace_).bytes);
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
    std::visit(layer, graph.step(index).op);

    const std::string stem = stem_for(link.name);
    for (const auto& [role, numbers] : layer.files) {
      const std::string name = fmt::format("{}.{}", stem, role);
      const bool is_ours = older_files_.erase(name) > 0;
      files_.push_back({std::filesystem::path(out_) / (name + ".npy"), numbers.npy(), is_ours});
      files_.push_back({std::filesystem::path(out_) / (name + ".hex"), numbers.hex(), is_ours});
      layer.json["files"][role] = {
          {"name", name},
          {"type", fmt::format("{}int{}", numbers.kind == 'u' ? "u" : "", 8 * numbers.bytes)},
          {"shape", numbers.dims}};
    }
    return layer.json;
  }

  std::string model_path_, sample_path_, out_;
  SampleFlags sample_;
  Workspace workspace_;
  std::set<std::string> stems_, older_files_;
  std::vector<detail::OutputFile> files_;
};

}  // namespace

std::unique_ptr<Command> make_vectors() { return std::make_unique<Vectors>(); }

}  // namespace tiny::command
