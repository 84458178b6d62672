#include "../../data/formats/layout.h"
#include "../../exchange/foreign.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../model/text.h"
#include "../terminal/terminal.h"
#include "data_flags.h"

namespace tiny::command {
namespace {

using detail::fail;

bool names_a_page(const std::string& path) {
  const std::string extension = detail::extension_of(path);
  return extension == ".html" || extension == ".htm";
}

}  // namespace

Data open_data(const std::string& path, const LoadOptions& options) {
  if (path.empty() && options.model.task == Task::generate) {
    throw UsageError("a text model needs a text; name a file with --data");
  }
  return load_data(path.empty() ? bundled_sample() : path, options);
}

void note_data(const std::string& path, const Data& data) {
  if (path.empty()) note("Using the bundled sample of MNIST; --data names other data.");
  say_notes(data.notes);
}

void say_schema(const Recipe& recipe) {
  const std::vector<std::string> lines = detail::schema_in_words(recipe);
  if (!lines.empty())
    note(fmt::format("The {} are read as follows:", recipe.sound ? "files" : "columns"));
  for (const std::string& line : lines) note("  " + line);
}

void check_model_path(const std::string& path, const std::string& data_path) {
  detail::check_not_replaced(data_path.empty() ? bundled_sample() : data_path, path, "the data");
  const std::string extension = detail::extension_of(path);
  if (detail::foreign_format(path) || extension == ".c") {
    fail("{}: a model is saved as .tiny or .json; export that with tiny convert", path);
  }
  if (detail::data::names_samples(path) &&
      !detail::data::is_one_of(extension, {".tiny", ".json"})) {
    fail("{}: that is a name for data; a model's name should end in .tiny or .json", path);
  }
  if (names_a_page(path))
    fail("{}: that is a page's name; a model's name should end in .tiny or .json", path);
  detail::check_writable(path);
}

void check_page_path(const std::string& path) {
  if (!names_a_page(path)) fail("{}: a page's name must end in .html", path);
  detail::check_writable(path);
}

}  // namespace tiny::command
