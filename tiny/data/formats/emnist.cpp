// EMNIST's files are MNIST's in form. But their pictures are stored column by column, and a file
// NAME-mapping.txt gives each class a character: a line "10 65" says that class 10 is "A".
#include <sstream>

#include "formats.h"
#include "limits.h"

namespace tiny::detail::data {
namespace {

// emnist-letters-train-images-idx3-ubyte has emnist-letters-mapping.txt.
std::optional<fs::path> find_mapping(const fs::path& file) {
  const std::string name = file.filename().string();
  const size_t end = std::min(name.rfind("-train"), name.rfind("-test"));
  if (end == name.npos) return std::nullopt;
  for (const char* folder : {"", ".."}) {
    fs::path mapping = file.parent_path() / folder / (name.substr(0, end) + "-mapping.txt");
    if (is_regular_file(mapping)) return mapping;
  }
  return std::nullopt;
}

std::vector<std::string> read_mapping(const fs::path& file) {
  constexpr int most = 256;
  Source source(file, max_cell_bytes);
  std::istringstream lines(source.read(max_cell_bytes));
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    int label = -1, character = 0;
    std::istringstream(line) >> label >> character;
    if (label < 0 || label >= most || character <= ' ' || character > '~') {
      source.fail("expected a class and its character's ASCII code, found {}; download it again",
                  excerpt(line));
    }
    // The letters begin at 1.
    while (std::ssize(names) <= label) names.push_back(fmt::format("unused {}", names.size()));
    names[label] = static_cast<char>(character);
  }
  return names;
}

}  // namespace

void mind_emnist(const fs::path& file, const LoadOptions& options, Samples& samples) {
  const std::optional<fs::path> mapping = find_mapping(file);
  const std::vector<int64_t>& dims = samples.inputs.dims;
  const bool has_its_size = dims == std::vector<int64_t>{dims[0], 28, 28} || dims.back() == 28 * 28;
  if (!mapping && !(has_its_size && has_word(file.filename().string(), {"emnist"}))) return;
  if (!options.model.recipe.turns_emnist_upright) {
    samples.notes.push_back(fmt::format(
        "{}: EMNIST's pictures are left lying on their side, as the model has learned them",
        file.string()));
    return;
  }
  samples.is_transposed = true;
  samples.notes.push_back(fmt::format(
      "{}: EMNIST stores its pictures transposed, so they are turned upright", file.string()));
  if (!mapping || !samples.has_answers() || !samples.classes.empty()) return;
  samples.classes = read_mapping(*mapping);
  const Numbers& labels = samples.answers.numbers;
  for (int64_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < static_cast<float>(samples.classes.size())) continue;
    fail("{}: it has no class {}; get it with the data", mapping->string(), labels[i]);
  }
}

}  // namespace tiny::detail::data
