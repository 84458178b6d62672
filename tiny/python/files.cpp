// Models and data from and to files.
#include <cfloat>
#include <numeric>

#include "../data/reading.h"
#include "../data/table/table.h"
#include "../files/model_file.h"
#include "../model/model_options.h"
#include "binding.h"

namespace tiny::python {
namespace {

void bind_model_files(nb::module_& module) {
  module.def("save", [](const ModelDescription& model, const Path& path) {
    without_gil([&] { save(model, path); });
  });
  module.def("load_description",
             [](const Path& path) { return without_gil([&] { return load_description(path); }); });
  module.def("to_bytes", [](const ModelDescription& model) {
    const std::string bytes = detail::to_binary({model});
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("from_bytes", [](const nb::bytes& bytes) {
    return detail::from_binary({bytes.c_str(), bytes.size()}).model;
  });
  module.def("save_with_optimizer", [](HeldNetwork& held, Optimizer optimizer, const Path& path) {
    held.use([&](Network& network) { save_with_optimizer(network, optimizer, path); });
  });
  module.def("load_optimizer",
             [](const Path& path) { return without_gil([&] { return load_optimizer(path); }); });
}

template <class Held>
void export_held(Held& held, const Path& path) {
  held.use([&](const auto& model) { export_onnx(model, path); });
}

template <auto write>
Footprint export_with(const HeldFrozen& held, const Path& path, const std::string& prefix,
                      bool plain, bool interleaved, const std::vector<std::string>& learn,
                      std::optional<int64_t> ram, bool cmake, int context) {
  const COptions options{plain, interleaved, learn, ram, cmake, context};
  return without_gil([&] { return write(held.model, path, prefix, options); });
}

template <detail::Foreign format>
std::pair<ModelDescription, std::vector<Message>> import_as(
    const Path& path, std::optional<Shape> input, const std::string& output,
    const std::string& pixels, std::optional<InputOrder> order, std::optional<Task> task,
    const std::vector<std::string>& classes, const std::string& vocabulary) {
  std::vector<Message> notes;
  const ImportOptions options{input, output, pixels, order, task, classes, &notes, vocabulary};
  auto model = without_gil([&] { return open_foreign(format, path, options).model; });
  return {std::move(model), notes};
}

void bind_exchange(nb::module_& module) {
  module.def("import_onnx", import_as<detail::Foreign::onnx>);
  module.def("import_tflite", import_as<detail::Foreign::tflite>);
  module.def("export_tflite", [](const HeldFrozen& held, const Path& path) {
    without_gil([&] { export_tflite(held.model, path); });
  });
  module.def("export_onnx", export_held<HeldNetwork>);
  module.def("export_onnx", export_held<HeldFrozen>);
  module.def("export_c", export_with<export_c>);
  module.def("export_arduino", export_with<export_arduino>);
  module.def("export_vectors",
             [](const HeldFrozen& held, const Path& folder, const Tensor& sample) {
               held.check(sample);
               without_gil([&] { export_vectors(held.model, folder, sample); });
             });
}

// A column of a DataFrame: its name, and either its numbers, or its different texts with each row's
// place among them (-1 if it is missing). The flag says that it is a pandas Categorical.
using TypedColumn = std::tuple<std::string, InArray<double>, std::vector<std::string>, bool>;

detail::data::Table table_of(const std::vector<TypedColumn>& columns, bool has_header,
                             const LoadOptions& options) {
  detail::data::Table table{"the DataFrame", has_header};
  // pandas has its own mark for a missing value, so no word means that unless the user says so.
  const auto missing = detail::data::missing_cells(options).value_or(std::vector<std::string>{});
  for (const auto& [name, values, texts, is_category] : columns) {
    detail::data::TableColumn& column = table.columns.emplace_back();
    column.name = has_header ? name : "";
    column.is_declared_category = is_category;
    for (const double value : std::span(values.data(), values.size())) {
      if (texts.empty() ? std::isnan(value) : value < 0) {
        column.add_word("", true);
      } else if (texts.empty() && std::abs(value) <= FLT_MAX) {
        column.set_number(column.rows(), {value});
      } else if (texts.empty()) {
        column.add_word(fmt::format("{}", value), false);
      } else if (const std::string& text = texts.at(static_cast<size_t>(value)); is_category) {
        column.add_word(text, false);
      } else {
        column.add(text, missing);
      }
    }
  }
  table.row_numbers.resize(table.columns.empty() ? 0 : table.columns[0].rows());
  std::iota(table.row_numbers.begin(), table.row_numbers.end(), 0);
  return table;
}

void bind_loading(nb::module_& module) {
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<>())
      .def_rw("test_only", &LoadOptions::test_only)
      .def_rw("hold_out", &LoadOptions::hold_out)
      .def_rw("seed", &LoadOptions::seed)
      .def_rw("input", &LoadOptions::input)
      .def_rw("model", &LoadOptions::model)
      .def_rw("validation", &LoadOptions::validation)
      .def_rw("label_columns", &LoadOptions::label_columns)
      .def_rw("ignored_columns", &LoadOptions::ignored_columns)
      .def_rw("category_columns", &LoadOptions::category_columns)
      .def_rw("number_columns", &LoadOptions::number_columns)
      .def_rw("time_column", &LoadOptions::time_column)
      .def_rw("group_column", &LoadOptions::group_column)
      .def_rw("missing", &LoadOptions::missing)
      .def_rw("thousands", &LoadOptions::thousands)
      .def_rw("label_pattern", &LoadOptions::label_pattern)
      .def_rw("group_pattern", &LoadOptions::group_pattern)
      .def_rw("test_pattern", &LoadOptions::test_pattern)
      .def_rw("features", &LoadOptions::features)
      .def_rw("window", &LoadOptions::window)
      .def_rw("stride", &LoadOptions::stride)
      .def_rw("horizon", &LoadOptions::horizon)
      .def_rw("needs_answers", &LoadOptions::needs_answers);
  module.def("load_data", [](const Path& path, const LoadOptions& options) {
    return without_gil([&] {
      LongWork watcher;
      return load_data(path, options);
    });
  });
  module.def("load_arrays", [](const Dataset& samples, const LoadOptions& options) {
    return without_gil([&] { return load_data(samples, options); });
  });
  module.def("load_table", [](const std::vector<TypedColumn>& columns, bool has_header,
                              const LoadOptions& options) {
    return without_gil(
        [&] { return detail::load_table(table_of(columns, has_header, options), options); });
  });
  module.def("load_to_predict", [](const Path& path, const LoadOptions& options) {
    return without_gil([&] {
      LongWork watcher;
      return detail::load_to_predict(path, options);
    });
  });
  module.def("set_sample_folder", [](const Path& folder) { detail::set_sample_folder(folder); });
  module.def("schema_in_words", detail::schema_in_words);
  module.def("count_classes", count_classes);
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_model_files(module);
  bind_exchange(module);
  bind_loading(module);
}

}  // namespace tiny::python
