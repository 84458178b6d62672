#include "metadata.h"

#include <algorithm>
#include <cmath>

#include "../../model/text.h"

namespace tiny::detail::tflite {
namespace {

constexpr int axis_labels = 2;  // the kind of an Attachment

// Null if the list is absent or too short.
template <class Item>
const Item* entry_at(const flatbuffers::Vector<flatbuffers::Offset<Item>>* list, size_t place) {
  return list && place < list->size() ? list->Get(static_cast<uint32_t>(place)) : nullptr;
}

// A pixel from 0 to 255 enters as (pixel - mean) / deviation. A single number serves all channels.
std::vector<Range> ranges_of(const Normalization& given) {
  const uint32_t means = flatbuffers::VectorLength(given.mean());
  const uint32_t deviations = flatbuffers::VectorLength(given.deviation());
  const uint32_t channels = std::max(means, deviations);
  if (means == 0 || deviations == 0 || (means != deviations && std::min(means, deviations) > 1)) {
    fail("its metadata has {} means and {} deviations; the file is damaged", means, deviations);
  }
  std::vector<Range> ranges;
  for (uint32_t c = 0; c < channels; ++c) {
    const float mean = given.mean()->Get(c % means);
    const float deviation = given.deviation()->Get(c % deviations);
    if (!std::isfinite(mean) || !std::isnormal(deviation) || deviation < 0) {
      fail("its metadata has the mean {} and the deviation {}; the file is damaged", mean,
           deviation);
    }
    ranges.push_back({(0 - mean) / deviation, (255 - mean) / deviation});
  }
  return ranges;
}

std::vector<Range> pixels_of(const AboutTensor& input) {
  for (size_t i = 0; const ProcessingUnit* unit = entry_at(input.units(), i); ++i) {
    if (const Normalization* given = unit->processing_as_Normalization()) return ranges_of(*given);
  }
  return {};
}

// One label a line. The file may come from Windows, and may end in empty lines.
std::vector<std::string> labels_in(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);  // UTF-8's byte order mark
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  if (text.empty()) return {};
  std::vector<std::string> labels = split_at(text, "\n");
  for (std::string& label : labels) label = label.substr(0, label.find('\r'));
  return labels;
}

// If there are labels in several languages, the first file has the default ones.
void read_labels(const File& file, const AboutTensor& output, exchange::Graph& graph) {
  for (size_t i = 0; const Attachment* attached = entry_at(output.attachments(), i); ++i) {
    if (attached->kind() != axis_labels || !attached->name()) continue;
    const std::string name = attached->name()->str();
    if (const auto text = read_attachment(file.bytes(), name)) {
      graph.labels = labels_in(*text);
    } else {
      graph.notes.push_back({"Its metadata names the labels ", exchange::in_quotes(name),
                             ", but the file does not hold them. ", Option{"classes"},
                             " gives names."});
    }
    return;
  }
}

}  // namespace

void read_support_metadata(const File& file, int64_t output, exchange::Graph& graph) {
  const std::string_view stored = file.metadata("TFLITE_METADATA");
  if (stored.empty()) return;
  const std::vector<uint8_t> bytes(stored.begin(), stored.end());  // a copy is aligned
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (bytes.size() < 8 || !verifier.VerifyBuffer<AboutModel>("M001")) {
    fail("its metadata is damaged, or has a newer format than M001; convert or copy it again");
  }
  const AboutSubgraph* about =
      entry_at(flatbuffers::GetRoot<AboutModel>(bytes.data())->subgraphs(), 0);
  if (!about) return;
  if (const AboutTensor* input = entry_at(about->inputs(), 0)) graph.pixels = pixels_of(*input);
  const Ints outputs = short_list(file.subgraph().outputs());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const AboutTensor* described = entry_at(about->outputs(), i);
    if (described && outputs[i] == output) read_labels(file, *described, graph);
  }
}

}  // namespace tiny::detail::tflite
