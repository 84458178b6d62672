// Decides which class each value of a mask stands for.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "../training/masks.h"
#include "mask_samples.h"
#include "pictures/mask_file.h"

namespace tiny::detail::data {
namespace {

using ClassOfValue = std::map<int, float>;

constexpr int void_value = 255;  // many published data sets mark pixels without a class with it
constexpr size_t most_mask_values = 1000;

// In an array, a negative value marks a pixel to ignore. PyTorch uses -100.
std::vector<int> values_in_array(const Array& masks, Shape shape) {
  std::vector<int64_t> sides(masks.dims.begin() + 1, masks.dims.end());
  std::vector<int64_t> wanted = {shape.height, shape.width};
  std::erase(sides, 1);
  std::erase(wanted, 1);
  if (sides != wanted) {
    fail("{}: expected a mask of {}x{} class numbers for each sample, found an array of {}",
         masks.name, shape.height, shape.width, dims_text(masks.dims));
  }
  std::vector<int> values(masks.numbers.size());
  for (int64_t i = 0; i < masks.numbers.size(); ++i) {
    const float value = masks.numbers[i];
    if (value != std::floor(value) || !(value < static_cast<float>(first_colour))) {
      fail("{}: expected whole class numbers in the masks, found {} in sample {}; round them",
           masks.name, value, i / shape.pixels() + 1);
    }
    values[i] = static_cast<int>(std::max(value, ignored_pixel));
  }
  return values;
}

// Sorted, and without the negative values.
std::vector<int> different_mask_values(const std::vector<int>& values, const std::string& name) {
  std::set<int> found;
  for (size_t i = 0; i < values.size() && found.size() <= most_mask_values; ++i) {
    if (values[i] >= 0 && (i == 0 || values[i] != values[i - 1])) found.insert(values[i]);
  }
  // Smoothing an edge leaves nearly white greys or, in colour, hundreds of values.
  const bool has_colours = !found.empty() && *found.rbegin() >= first_colour;
  const bool has_light_greys = found.lower_bound(224) != found.lower_bound(void_value);
  if (found.size() > (has_colours ? 256 : has_light_greys ? 16 : most_mask_values)) {
    fail(
        "{}: the masks have {} or more different values, so their edges seem to be smoothed; save "
        "them with one value for each class, and resize them only to the nearest pixel",
        name, found.size());
  }
  return {found.begin(), found.end()};
}

// The values that the user has called missing. Without such a list, 255 is ignored if the classes
// are numbers that do not reach it.
std::vector<int> values_to_ignore(const LoadOptions& options, std::vector<int> classes) {
  const auto& listed = options.missing ? options.missing : options.model.recipe.missing;
  std::vector<int> values;
  if (!listed) {
    std::erase(classes, void_value);
    if (are_class_numbers(classes) && !contains(classes, void_value - 1)) values = {void_value};
    return values;
  }
  for (const std::string& name : *listed) {
    if (name.starts_with('-')) continue;  // negative values are always ignored
    const std::optional<int> value = mask_value_named(name);
    if (!value) {
      fail({Option{"missing"}, " takes a mask's values, such as 255 or #ff0000, got ",
            excerpt(name)});
    }
    values.push_back(*value);
  }
  return values;
}

// If the classes are not named after values, a value is the number of its class. For two such
// classes, white is class 1 unless the masks have the value 1.
ClassOfValue known_classes(const LoadOptions& options, const std::vector<int>& found) {
  std::vector<int> values = mask_values_of(options.model.classes);
  if (values.empty()) {
    const int outputs = options.input ? options.outputs / options.input->pixels() : 0;
    values.resize(std::max<size_t>(outputs, options.model.classes.size()));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i);
    if (values.size() == 2 && !contains(found, 1)) values[1] = 255;
  }
  ClassOfValue classes;
  for (size_t i = 0; i < values.size(); ++i) classes[values[i]] = static_cast<float>(i);
  for (const int value : values_to_ignore(options, values)) classes[value] = ignored_pixel;
  return classes;
}

// Each value that is not ignored becomes a class, which is named after it.
ClassOfValue learn_classes(const std::vector<int>& found, const std::string& name,
                           const LoadOptions& options, Data& data) {
  const std::vector<int> ignored = values_to_ignore(options, found);
  ClassOfValue classes;
  std::vector<std::string> ignored_names;
  data.classes.clear();
  for (const int value : found) {
    const bool is_ignored = contains(ignored, value);
    classes[value] = is_ignored ? ignored_pixel : static_cast<float>(data.classes.size());
    (is_ignored ? ignored_names : data.classes).push_back(mask_value_name(value));
  }
  if (data.classes.size() < 2) {
    fail("{}: expected at least two classes in the masks, found {}; check the masks", name,
         data.classes.empty() ? "none" : "only the value " + data.classes[0]);
  }
  Message note = fmt::format("{}: the masks have {} classes, with the values {}", name,
                             data.classes.size(), some_of(data.classes, 8));
  if (!ignored_names.empty()) {
    note = {note,
            "; pixels with the value ",
            joined(ignored_names, " or "),
            " are ignored, which ",
            Option{"missing"},
            " can change"};
  }
  data.notes.push_back(note);
  return classes;
}

}  // namespace

bool knows_mask_values(const LoadOptions& options, const std::vector<int>& values) {
  const ClassOfValue classes = known_classes(options, values);
  return std::all_of(values.begin(), values.end(),
                     [&](int value) { return classes.contains(value); });
}

Tensor number_mask_classes(Samples& samples, Shape shape, const LoadOptions& given, Data& data) {
  const std::string& name = samples.answers.name;
  const std::vector<int> values = samples.mask_values.empty()
                                      ? values_in_array(samples.answers, shape)
                                      : std::move(samples.mask_values);
  const std::vector<int> found = different_mask_values(values, name);
  if (given.missing) data.recipe.missing = given.missing;
  LoadOptions options = given;
  options.model.classes = data.classes;

  // A model keeps its classes if they fit the masks. With other masks, it learns new classes.
  const bool keeps_classes =
      (options.test_only && (!data.classes.empty() || options.outputs > 0)) ||
      (!data.classes.empty() && knows_mask_values(options, found));
  const ClassOfValue classes =
      keeps_classes ? known_classes(options, found) : learn_classes(found, name, options, data);

  Tensor masks({samples.inputs.count(), 1, shape.height, shape.width});
  for (int64_t i = 0; i < masks.size(); ++i) {
    const auto known = classes.find(values[i]);
    if (known == classes.end() && values[i] >= 0) {
      const int64_t n = i / shape.pixels();
      fail(
          {fmt::format(
               "{}: the mask of {} has the value {}, which is no class of the model or of "
               "the training masks; correct it, or ignore it with ",
               name, samples.sources.empty() ? fmt::format("sample {}", n + 1) : samples.sources[n],
               mask_value_name(values[i])),
           Option{"missing"}});
    }
    masks[i] = values[i] < 0 ? ignored_pixel : known->second;
  }
  return masks;
}

}  // namespace tiny::detail::data
