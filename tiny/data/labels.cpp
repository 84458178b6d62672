#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "../../kernels/base/format.h"
#include "formats/limits.h"
#include "interpret.h"
#include "table/cells.h"

namespace tiny::detail::data {
namespace {

using Names = std::vector<std::string>;

// A label is one number, or a row of zeros with a single one (one-hot).
std::vector<int> to_labels(const Array& answers) {
  const int64_t width = answers.numbers.size() / answers.count();
  std::vector<int> labels(answers.count());
  std::vector<float> row(width);
  for (int n = 0; n < answers.count(); ++n) {
    for (int64_t i = 0; i < width; ++i) row[i] = answers.numbers[n * width + i];
    const float label = width == 1 ? row[0] : static_cast<float>(argmax(row));
    if (width > 1 &&
        (row[argmax(row)] != 1 || std::count(row.begin(), row.end(), 0) != width - 1)) {
      fail(
          "{}: expected one label a sample, found {} values; for real-valued targets, use the "
          "task \"regress\"",
          answers.name, dims_text(answers.dims));
    }
    if (label < 0 || label >= max_classes || label != std::floor(label)) {
      fail({fmt::format("{}: expected labels, whole and from 0 to {}, found {} in sample {}",
                        answers.name, max_classes - 1, label, n + 1),
            "; renumber them, name a table's label column in ", Option{"category_columns"},
            ", or add ", Option{"task", {"regress"}}});
    }
    labels[n] = static_cast<int>(label);
  }
  return labels;
}

bool are_numbers(const Names& names) {
  return !names.empty() && std::all_of(names.begin(), names.end(), class_number);
}

// Whether whole numbers are the names of classes, and not indices of a model's outputs. Examples
// are 1, 2 and 3 for three outputs, -1 and +1, or 100, 200 and 300. An unusual number that is also
// rare is more likely a mistake, and is refused later.
bool are_rather_names(const std::map<float, int64_t>& uses, int64_t samples,
                      const LoadOptions& options) {
  const auto is_usual = [&](int64_t count) { return count * 4 * std::ssize(uses) >= samples; };
  const auto is_whole = [](const auto& entry) {
    return entry.first == std::floor(entry.first) && std::abs(entry.first) < 1 << 24;
  };
  if (uses.size() < 2 || !std::all_of(uses.begin(), uses.end(), is_whole)) return false;
  const auto [top, top_uses] = *uses.rbegin();
  const auto [lowest, lowest_uses] = *uses.begin();
  if (lowest >= 0 && top < static_cast<float>(options.outputs)) return false;
  if (std::ssize(uses) == options.outputs) return true;
  if (options.test_only && options.input) return false;  // a trained model has its classes
  if (lowest < 0) return uses.size() == 2 || is_usual(lowest_uses);
  const bool stands_apart = top >= max_classes || top - std::next(uses.rbegin())->first > 10;
  if (stands_apart) return uses.size() <= 64 && top_uses > 1 && is_usual(top_uses);
  return lowest > 0 && !options.test_only;
}

// Turns numeric labels into class names, if they are names of new classes or of known ones.
void name_numbers(Samples& samples, const LoadOptions& options, const Names& classes) {
  Numbers& numbers = samples.answers.numbers;
  if (numbers.size() != samples.answers.count()) return;
  std::map<float, int64_t> uses;
  for (int64_t i = 0; i < numbers.size(); ++i) {
    if (std::isnan(numbers[i]) || uses.size() > max_classes) return;
    ++uses[numbers[i]];
  }
  std::map<float, std::string> names;
  for (const std::string& name : classes) {
    if (const auto number = to_number(category_key(name))) {
      names.emplace(static_cast<float>(number->value), name);
    }
  }
  const auto is_known = [&](const auto& entry) { return names.contains(entry.first); };
  if (classes.empty() ? !are_rather_names(uses, numbers.size(), options)
                      : !std::all_of(uses.begin(), uses.end(), is_known)) {
    return;
  }
  names.merge(samples.spellings);
  for (auto& [number, place] : uses) {
    place = std::ssize(samples.classes);
    samples.classes.push_back(names.try_emplace(number, fmt::format("{}", number)).first->second);
  }
  Numbers places;
  for (int64_t i = 0; i < numbers.size(); ++i) places.push_back(uses[numbers[i]]);
  numbers = std::move(places);
}

// Spellings that differ only in case, or in a full stop at the end, are one class.
Names without_twins(const Names& names) {
  std::set<std::string> keys;
  Names classes;
  for (const std::string& name : names) {
    if (keys.insert(to_number(name) ? name : category_key(name)).second) classes.push_back(name);
  }
  return classes;
}

// Finds a class by its name, or else by another spelling of it.
class ClassPlaces {
 public:
  explicit ClassPlaces(const Names& classes) {
    for (int i = 0; i < std::ssize(classes); ++i) places_.emplace(classes[i], i);
    for (int i = 0; i < std::ssize(classes); ++i) places_.emplace(category_key(classes[i]), i);
  }

  std::optional<int> find(const std::string& name) const {
    auto found = places_.find(name);
    if (found == places_.end()) found = places_.find(category_key(name));
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::map<std::string, int> places_;
};

// torchvision and Keras number class folders in the order of their bytes, where "10" comes before
// "2". A model that tiny has trained takes the folder "10" for its class 10.
void check_order(const Samples& samples, const LoadOptions& options) {
  Names in_bytes = samples.classes;
  std::sort(in_bytes.begin(), in_bytes.end());
  const Recipe& recipe = options.model.recipe;
  if (in_bytes == samples.classes || !options.input || recipe.trained_on || recipe.split) return;
  const auto classes_option = [](Names names) {
    if (names.size() > 20) {
      names.resize(20);
      names.emplace_back("...");
    }
    return Option{"classes", names};
  };
  fail({samples.answers.name,
        ": the model's classes have no names, and the folders may be numbered in two orders",
        "; name the classes with ", classes_option(samples.classes),
        ". If torchvision or Keras trained the model, use ", classes_option(in_bytes)});
}

}  // namespace

std::vector<int> number_classes(Samples& samples, const LoadOptions& options, Data& data) {
  Names& classes = data.classes;
  if (samples.classes.empty()) name_numbers(samples, options, classes);
  Names& names = samples.classes;
  const std::string& file = samples.answers.name;
  check_spellings(names, classes.empty() ? names : classes, file);
  std::vector<int> labels = to_labels(samples.answers);
  if (names.empty() && !are_numbers(classes)) return labels;
  // The model's classes have no names, so the folder "7" means its class 7. `names` is sorted.
  if (classes.empty() && are_numbers(names) && samples.has_class_folders &&
      (options.outputs == 0 ? options.test_only : class_number(names.back()) < options.outputs)) {
    if (options.test_only) check_order(samples, options);
    for (int& label : labels) label = class_number(names[label]).value_or(0);
    return labels;
  }
  if (names.empty()) {  // numbers, some of which the model does not know
    const std::set<int> numbers(labels.begin(), labels.end());
    for (const int number : numbers) names.push_back(std::to_string(number));
    for (int& label : labels) label = std::distance(numbers.begin(), numbers.find(label));
  }
  if (classes.empty() && options.test_only && options.outputs > 0 &&
      std::ssize(without_twins(names)) != options.outputs) {
    fail({fmt::format(
              "{}: the model's {} classes have no names, so they cannot be matched to these {}",
              file, options.outputs, names.size()),
          "; name them with ", Option{"classes"}});
  }
  // Training on other classes gives the model a new last layer.
  const auto is_new = [known = ClassPlaces(classes)](const std::string& name) {
    return !known.find(name);
  };
  if (classes.empty() || (!options.test_only && std::any_of(names.begin(), names.end(), is_new))) {
    classes = without_twins(names);
  }

  const ClassPlaces known(classes);
  std::vector<std::optional<int>> places;
  for (const std::string& name : names) places.push_back(known.find(name));
  for (int& label : labels) {
    if (!places[label]) {
      fail("{}: expected the classes of the {}, {}, found {}; rename or remove it", file,
           classes == options.model.classes ? "model" : "training data",
           excerpt(some_of(classes, 30)), excerpt(names[label]));
    }
    label = places[label].value_or(0);
  }
  return labels;
}

}  // namespace tiny::detail::data
