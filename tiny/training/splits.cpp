#include "splits.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "../../kernels/base/fail.h"
#include "../model/inputs.h"
#include "../model/text.h"
#include "fingerprint.h"
#include "text_windows.h"

namespace tiny::detail {
namespace {

// Data with fewer different samples than this is taken as a truth table, such as XOR's. Training
// needs every row of it.
constexpr size_t least_different_samples = 10;

// It stops counting at least_different_samples.
size_t count_different(std::span<const double> keys) {
  std::set<double> seen;
  for (size_t i = 0; i < keys.size() && seen.size() < least_different_samples; ++i) {
    seen.insert(keys[i]);
  }
  return seen.size();
}

SplitKeys keys_by_inputs(const Dataset& data) {
  const std::vector<uint32_t> hashes = hash_samples(data);
  return {SplitBy::inputs, {hashes.begin(), hashes.end()}};
}

SplitKeys keys_of(const Dataset& data) {
  return data.keys().values.empty() ? keys_by_inputs(data) : data.keys();
}

// The key and the class of each sample. A hash is mixed with the seed, so that another seed holds
// out other samples.
class KeyedSamples {
 public:
  KeyedSamples(SplitKeys keys, std::span<const int> labels, Random random)
      : by(keys.by),
        keys_(std::move(keys.values)),
        classes_(labels.begin(), labels.end()),
        starts_(std::move(keys.starts)),
        span_(keys.span) {
    for (double& key : keys_) {
      if (by == SplitBy::time) break;
      key = static_cast<double>(random.stream(static_cast<int64_t>(key)).next() >> 24);
    }
    if (classes_.empty() || (by == SplitBy::group && has_key_in_two_classes())) {
      classes_.assign(keys_.size(), 0);  // a group must not be divided by class
    }
    runs_.resize(*std::max_element(classes_.begin(), classes_.end()) + 1);
    for (int i = 0; i < size(); ++i) runs_[classes_[i]].push_back(keys_[i]);
    for (std::vector<double>& run : runs_) std::sort(run.rbegin(), run.rend());
  }

  const SplitBy by;

  int size() const { return static_cast<int>(keys_.size()); }
  size_t count_classes() const { return runs_.size(); }
  std::span<const double> keys() const { return keys_; }

  // Returns a cut for each class that holds out about this share of the class, and never all of it.
  // If a class gives fewer samples than its share, the next class gives more. So samples are held
  // out even if all classes are small.
  std::vector<double> cuts_for(double share) const {
    std::vector<double> cuts;
    double owed = std::max(0.0, 1 - share * size());  // at least one sample in all
    for (const std::vector<double>& keys : runs_) {
      owed += share * static_cast<double>(keys.size());
      cuts.push_back(DBL_MAX);
      for (auto first = keys.begin(); first != keys.end() && *first != keys.back();) {
        const auto end = std::upper_bound(first, keys.end(), *first, std::greater());
        const auto equal = static_cast<double>(end - first);
        // A group that is larger than the share is held out anyway, if nothing else would be.
        if (owed < (first != keys.begin() ? equal / 2 : 0.5)) break;
        cuts.back() = *first;
        owed = std::max(owed - equal, -0.5);
        first = end;
      }
    }
    return cuts;
  }

  // Holds out each sample whose key is at least its class's cut, and under its class's ceiling.
  Division divide(std::span<const double> cuts, std::span<const double> ceilings = {}) const {
    Division parts;
    for (int i = 0; i < size(); ++i) {
      const size_t own = cuts.size() == 1 ? 0 : classes_[i];
      const bool is_held_out = own < cuts.size() && keys_[i] >= cuts[own] &&
                               (ceilings.empty() || keys_[i] < ceilings[own]);
      (is_held_out ? parts.held_out : parts.kept).push_back(i);
    }
    if (!starts_.empty()) drop_overlapping(parts);
    return parts;
  }

 private:
  // A window that shares a step with a held-out window belongs to neither part.
  void drop_overlapping(Division& parts) const {
    std::set<int64_t> held_out;
    for (const int i : parts.held_out) held_out.insert(starts_[i]);
    std::erase_if(parts.kept, [&](int i) {
      const auto next = held_out.upper_bound(starts_[i] - span_);
      return next != held_out.end() && *next < starts_[i] + span_;
    });
  }

  bool has_key_in_two_classes() const {
    std::map<double, int> first_class;
    for (int i = 0; i < size(); ++i) {
      if (first_class.emplace(keys_[i], classes_[i]).first->second != classes_[i]) return true;
    }
    return false;
  }

  std::vector<double> keys_;
  std::vector<int> classes_;
  std::vector<int64_t> starts_;
  int span_;
  std::vector<std::vector<double>> runs_;  // each class's keys, the largest first
};

SplitRule new_rule(const KeyedSamples& samples, double share, uint64_t seed) {
  const size_t different = count_different(samples.keys());
  const bool is_too_few = samples.by != SplitBy::group && different < least_different_samples &&
                          static_cast<double>(different) * share < 1;
  if (is_too_few) return {.seed = seed};
  return {samples.by, share, seed, samples.cuts_for(share)};
}

// The samples' numbers, sorted by class and shuffled within each class.
std::vector<int> mixed_within_classes(int count, std::span<const int> labels, Random& random) {
  std::vector<int> order = in_order(count);
  random.shuffle(order);
  if (!labels.empty()) {
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return labels[a] < labels[b]; });
  }
  return order;
}

// The division of SplitBy::place. A model that was trained with it must get the same held-out
// samples again.
Division divide_by_place(int samples, std::span<const int> labels, double share, Random random) {
  if (samples < 2) return {in_order(samples), {}};
  const int64_t count = std::clamp<int64_t>(std::llround(samples * share), 1, samples - 1);
  const std::vector<int> order = mixed_within_classes(samples, labels, random);
  Division parts;
  for (int64_t i = 0; i < samples; ++i) {
    const bool is_due = (i + 1) * count / samples > i * count / samples;
    (is_due ? parts.held_out : parts.kept).push_back(order[i]);
  }
  random.shuffle(parts.kept);
  return parts;
}

// A position identifies a sample only in the file that the model was trained on. Samples that were
// appended to that file are used for training.
std::optional<Division> follow_places(const Dataset& data, const Recipe& recipe,
                                      const SplitRule& rule, double share) {
  const auto& file = recipe.trained_on;
  if (!file || file->checksum == 0) {  // no checksum, so assume that it is that file
    return divide_by_place(data.size(), data.labels(), share, Random(rule.seed));
  }
  const int length = length_of_training_file(data, *file);
  if (length == 0 || rule.share == 0) return std::nullopt;
  Division parts = divide_by_place(length, data.labels(), rule.share, Random(rule.seed));
  if (checksum_of_samples(data.subset(parts.held_out)) != file->held_out_checksum) return {};
  for (int i = length; i < data.size(); ++i) parts.kept.push_back(i);
  return parts;
}

// Divides by the recipe's rule, as far as that fits the data, and updates the rule.
Division follow_rule(const Dataset& data, Recipe& recipe, double share, uint64_t seed) {
  const SplitRule stored = recipe.split.value_or(SplitRule{.seed = seed});
  if (stored.by == SplitBy::place) {
    if (const auto parts = follow_places(data, recipe, stored, share)) return *parts;
  }
  const bool has_cuts = !stored.cuts.empty();
  if (has_cuts) std::tie(share, seed) = std::pair(stored.share, stored.seed);
  const KeyedSamples samples(keys_of(data), data.labels(), Random(seed));
  SplitRule rule = new_rule(samples, share, seed);
  if (has_cuts && stored.by == SplitBy::time && rule.by == SplitBy::time) {
    // If a log has grown, its new latest samples are held out. But a cut must never move back in
    // time, to samples that the model was trained on.
    const bool is_same_log =
        rule.cuts.size() == stored.cuts.size() && overlaps_training(data, recipe);
    for (size_t i = 0; is_same_log && i < rule.cuts.size(); ++i) {
      rule.cuts[i] = std::max(rule.cuts[i], stored.cuts[i]);
    }
  } else if (has_cuts && stored.by == samples.by) {
    const Division parts = samples.divide(stored.cuts);
    const bool is_usable = !parts.held_out.empty() && stored.cuts.size() >= samples.count_classes();
    if (!parts.kept.empty() && (is_usable || overlaps_training(data, recipe))) rule = stored;
  }
  Division parts = samples.divide(rule.cuts);
  // If the model was trained on the whole file, no rule can find samples that it has not seen.
  if (rule != stored && stored.by != rule.by &&
      share_learned(data.subset(parts.held_out), recipe) > 0.5) {
    rule = {.seed = seed};
    parts = {in_order(data.size()), {}};
  }
  recipe.split = rule;
  Random(seed).shuffle(parts.kept);  // so that the first few are not all of one class
  return parts;
}

std::string held_out_in_words(const Data& data, bool is_models_rule) {
  if (data.test.empty()) {
    return overlaps_training(data.train, data.recipe)
               ? "the model has learned from these samples, so none are left to test on"
               : "there are too few different samples or groups to hold some out as a test";
  }
  const SplitBy by = data.recipe.split.value_or(SplitRule{}).by;
  const int size = data.train.size() + data.test.size();
  const bool has_classes = !data.train.labels().empty() && !data.recipe.learns_only_normal;
  const bool has_only_files = data.train.keys().span > 0 && data.recipe.patterns.group.empty() &&
                              columns_in_role(data.recipe, ColumnRole::group).empty();
  return fmt::format(
      "there is no test split, so {} of the {} samples ({:.0f}%) are held out for testing: {}",
      data.test.size(), size, 100.0 * data.test.size() / size,
      by == SplitBy::time    ? has_classes ? "the latest of each class" : "the latest"
      : is_models_rule       ? "those that the model has never been trained on"
      : by == SplitBy::group ? has_only_files ? "whole files" : "whole groups"
                             : "a random choice, in which equal samples stay together");
}

// The keys for validation splits and folds. If all training samples have the same group or time,
// the hashes of their inputs are used. Windows overlap, so they use their places in that case.
KeyedSamples keyed_for_validation(const Data& data, uint64_t seed) {
  const Dataset& train = data.train;
  const Random random =
      Random(data.recipe.split && !data.places.empty() ? data.recipe.split->seed : seed).stream(1);
  const bool has_own_keys = train.keys().by != SplitBy::inputs && !train.keys().values.empty();
  if (has_own_keys) {
    KeyedSamples samples(train.keys(), train.labels(), random);
    if (!samples.divide(samples.cuts_for(0.5)).held_out.empty()) return samples;
  }
  const auto& [by, values, starts, span] = train.keys();
  if (starts.empty()) return {keys_by_inputs(train), train.labels(), random};
  return {{SplitBy::time, {starts.begin(), starts.end()}, starts, span}, train.labels(), random};
}

bool is_divided_by_place(const Data& data) {
  return data.recipe.split && data.recipe.split->by == SplitBy::place;
}

}  // namespace

std::vector<int> in_order(int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

bool has_too_few_different(const Dataset& data) {
  return count_different(keys_by_inputs(data).values) < least_different_samples;
}

std::vector<int> samples_to_keep(const SplitKeys& keys, std::span<const int> labels, double share,
                                 uint64_t seed) {
  const KeyedSamples samples(keys, labels, Random(seed));
  return samples.divide(new_rule(samples, share, seed).cuts).kept;
}

void hold_out_test(Data& data, double share, uint64_t seed) {
  const std::optional<SplitRule> stored = data.recipe.split;
  const Division parts = follow_rule(data.train, data.recipe, share, seed);
  if (parts.kept.empty()) {
    fail({data.train_file,
          ": every window overlaps those that are held out for testing; use a shorter ",
          Option{"window"}, ", or longer recordings"});
  }
  data.test = parts.held_out.empty() ? Dataset() : data.train.subset(parts.held_out);
  data.train = data.train.subset(parts.kept);
  data.test_file = data.train_file;
  data.places = parts.kept;
  data.places.insert(data.places.end(), parts.held_out.begin(), parts.held_out.end());
  data.notes.push_back(held_out_in_words(data, stored == data.recipe.split));
  if (stored && stored->by == SplitBy::place && stored->share > 0 && stored != data.recipe.split) {
    data.notes.push_back(
        warning("the model has learned from another file, and cannot tell which samples it has "
                "seen. If this file has some of the same samples, the test score is too good"));
  }
}

Division normal_and_anomalies(const Dataset& data) {
  Division parts;
  for (int i = 0; i < data.size(); ++i) {
    (data.labels().empty() || data.labels()[i] == 0 ? parts.kept : parts.held_out).push_back(i);
  }
  return parts;
}

void set_aside_anomalies(Data& data) {
  data.validation = data.validation.subset(normal_and_anomalies(data.validation).kept);
  const auto [normal, anomalies] = normal_and_anomalies(data.train);
  if (anomalies.empty()) return;
  if (normal.empty()) {
    fail({data.train_file,
          ": the labels mark every training sample as an anomaly; add normal samples, "
          "or leave the labels out with ",
          Option{"ignored_columns"}});
  }
  const bool tests_them = !data.places.empty();
  if (tests_them) {
    std::vector<int> places;
    places.reserve(data.places.size());
    for (const int i : normal) places.push_back(data.places[i]);
    places.insert(places.end(), data.places.begin() + data.train.size(), data.places.end());
    for (const int i : anomalies) places.push_back(data.places[i]);
    data.places = std::move(places);
    data.test.append(data.train.subset(anomalies));
  }
  data.train = data.train.subset(normal);
  data.notes.push_back(fmt::format(
      "the model learns only from normal samples, so {} that the labels mark as anomalies {}",
      counted(std::ssize(anomalies), "training sample"),
      tests_them ? "go to the test split too" : "are left out"));
}

bool needs_dividing_again(const Data& data, const Recipe& model) {
  return !data.places.empty() && model.split && model.split != data.recipe.split &&
         (!model.trained_on || model.trained_on != data.recipe.trained_on);
}

void divide_again(Data& data, const Recipe& model, std::vector<Message>& notes) {
  if (std::ssize(data.places) != data.train.size() + data.test.size()) {
    if (!overlaps_training(data.test, model)) return;
    fail(
        {"the model has learned from some of these test samples, so their score would be too good; "
         "load the data with ",
         Option{"model", {"network.info()"}}, ", which holds out the same samples again"});
  }
  std::vector<int> order = in_order(static_cast<int>(data.places.size()));
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return data.places[a] < data.places[b]; });
  data.train.append(data.test);
  data.train = data.train.subset(order);
  const SplitRule own = data.recipe.split.value_or(SplitRule{});
  data.recipe.split = model.split;
  data.recipe.trained_on = model.trained_on;
  hold_out_test(data, own.share > 0 ? own.share : 0.1, own.seed);
  if (data.recipe.learns_only_normal) set_aside_anomalies(data);
  notes.push_back("the data is divided again, by the rule that the model has stored");
}

void hold_out_validation(Data& data, double share, uint64_t seed) {
  if (!(share > 0 && share < 1)) fail("the share to validate on must be under 1, got {}", share);
  if (!data.validation.empty()) return;
  const Dataset& train = data.train;
  Division parts;
  if (is_divided_by_place(data)) {
    parts = divide_by_place(train.size(), train.labels(), share, Random(seed).stream(1));
  } else {
    const KeyedSamples samples = keyed_for_validation(data, seed);
    parts = samples.divide(samples.cuts_for(share));
    // The windows of a text stay in order, because each epoch joins them and cuts them again.
    if (data.recipe.kind != InputKind::text) Random(seed).stream(1).shuffle(parts.kept);
  }
  if (parts.held_out.empty() || parts.kept.empty()) return;
  Dataset kept = train.subset(parts.kept);
  data.validation = train.subset(parts.held_out);
  if (data.recipe.kind == InputKind::text) data.validation = without_repeats(data.validation, kept);
  if (!data.validation.empty()) data.train = std::move(kept);
}

// Fold k lies between the cuts for the shares k / count and (k + 1) / count.
std::vector<Division> folds_of(const Data& data, int count, uint64_t seed) {
  std::vector<Division> folds;
  if (is_divided_by_place(data)) {
    Random random = Random(seed).stream(1);
    const std::vector<int> order =
        mixed_within_classes(data.train.size(), data.train.labels(), random);
    folds.resize(count);
    for (int fold = 0; fold < count; ++fold) {
      for (int i = 0; i < std::ssize(order); ++i) {
        (i % count == fold ? folds[fold].held_out : folds[fold].kept).push_back(order[i]);
      }
    }
    return folds;
  }
  const KeyedSamples samples = keyed_for_validation(data, seed);
  std::vector<double> ceilings(samples.count_classes(), INFINITY);
  for (int fold = 1; fold <= count; ++fold) {
    std::vector<double> cuts = fold < count ? samples.cuts_for(1.0 * fold / count)
                                            : std::vector<double>(ceilings.size(), -INFINITY);
    for (size_t i = 0; i < cuts.size(); ++i) cuts[i] = std::min(cuts[i], ceilings[i]);
    Division parts = samples.divide(cuts, ceilings);
    if (!parts.held_out.empty() && !parts.kept.empty()) folds.push_back(std::move(parts));
    ceilings = std::move(cuts);
  }
  return folds;
}

}  // namespace tiny::detail
