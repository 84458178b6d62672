#include "together.h"

#include <algorithm>
#include <cstring>

#include "../../kernels/base/fail.h"
#include "settings.h"

namespace tiny::detail {
namespace {

int64_t largest_of_all(Team& team, int64_t own) {
  team.keep_largest({&own, 1});
  return own;
}

// Sends the bytes of the member `giver` to all members. It is a sum to which the others add zeros.
std::string hand_out(Team& team, int giver, std::string bytes) {
  if (team.member != giver) bytes.clear();
  bytes.resize(largest_of_all(team, std::ssize(bytes)));
  std::vector<int64_t> packed(bytes.size() / 8 + 1);
  std::memcpy(packed.data(), bytes.data(), bytes.size());
  team.add(packed);
  std::memcpy(bytes.data(), packed.data(), bytes.size());
  return bytes;
}

// Describes the first difference, as in "batch 32, not 64", or returns "". Causes are checked
// before their effects: another seed may hold out other data, and another rate may need other
// epochs.
std::string difference_of(const Options& own, const Options& first) {
  Options both = own;
  both.insert(first.begin(), first.end());
  std::vector<std::string> names{"data",          "test data", "validation",
                                 "class_weights", "patience",  "epochs"};
  for (const auto& [name, value] : both) {
    if (std::count(names.begin(), names.end(), name) == 0) names.insert(names.begin(), name);
  }
  for (const std::string& name : names) {
    const std::string here = setting_in_words(own, name), there = setting_in_words(first, name);
    if (here != there) return fmt::format("{} {}, not {}", name, here, there);
  }
  return "";
}

}  // namespace

bool holds_for_any(Team& team, bool condition) { return largest_of_all(team, condition) > 0; }

std::optional<ModelFile> read_for_all(Team& team, const std::string& path) {
  std::optional<ModelFile> file;
  if (team.is_first() && std::filesystem::exists(path)) file = read_model_file(path);
  if (team.members == 1) return file;
  const std::string bytes = hand_out(team, 0, file ? to_binary(*file) : "");
  if (!bytes.empty() && !file) file = from_binary(bytes);
  return file;
}

void check_same_run(const Trainee& trainee, const Data& data, const TrainOptions& options) {
  Team& team = trainee.team();
  if (team.members == 1) return;
  Options settings = settings_of(options, data);
  settings.insert({{"epochs", int64_t{options.epochs}},
                   {"resume", options.resume},
                   {"test data", split_in_words(data.test)},
                   {"validation", split_in_words(data.validation)},
                   {"tiny", std::string(TINY_VERSION)}});
  // Both go through the file format, because it leaves out some defaults.
  const std::string bytes = to_binary({trainee.describe(), {.options = settings}});
  const ModelFile own = from_binary(bytes), first = from_binary(hand_out(team, 0, bytes));
  std::string other = difference_of(own.training.options, first.training.options);
  if (other.empty()) other = difference_of(own.model.options, first.model.options);
  if (other.empty() && own != first) other = "other layers, weights, scaling, classes or columns";

  const auto who = static_cast<int>(largest_of_all(team, other.empty() ? 0 : team.member));
  if (who == 0) return;
  fail("process {} differs from process 0: it has {}; give all the same data and options", who,
       hand_out(team, who, other));
}

}  // namespace tiny::detail
