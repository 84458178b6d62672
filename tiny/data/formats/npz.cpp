// A zip archive of NumPy arrays, whose names say what they are: x_train, y_train, x_test, y_test.
#include <zip.h>

#include <memory>
#include <set>

#include "formats.h"

namespace tiny::detail::data {
namespace {

Source open_member(zip_t* archive, const fs::path& file, const std::string& member) {
  const std::string name =
      fmt::format("{}, array {}", file.string(), excerpt(member.substr(0, member.size() - 4)));
  zip_file_t* opened = zip_fopen(archive, member.c_str(), 0);
  if (!opened) fail("{}: cannot read it: {}; write it again", name, zip_strerror(archive));
  const std::shared_ptr<zip_file_t> stream(opened, zip_fclose);
  return {name, [=](char* buffer, size_t size) -> size_t {
            const zip_int64_t count = zip_fread(stream.get(), buffer, size);
            if (count >= 0) return count;
            fail("{}: it is damaged ({}); download or copy it again", name,
                 zip_file_strerror(stream.get()));
          }};
}

}  // namespace

std::optional<Samples> read_npz(const fs::path& file, Split split, const LoadOptions& options) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(file.string().c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    Source source(file);
    const std::string_view other = recognize(source.peek(512), "no zip archive");
    source.fail("expected a NumPy .npz file, found {}; download or copy it again",
                source.peek(2) == "PK" ? "one that is cut short or damaged" : other);
  }

  std::string inputs, answers, groups, found;
  bool has_inputs = false;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* text = zip_get_name(archive.get(), i, 0);
    const std::string name = text ? text : "";
    if (!name.ends_with(".npy")) continue;
    found += (found.empty() ? "" : ", ") + name.substr(0, name.size() - 4);
    const std::string stem = name.substr(0, name.size() - 4);
    if (options.group_column.empty() ? names_group(stem) || is_one_of(stem, {"group", "groups"})
                                     : stem == options.group_column) {
      groups = name;
      continue;
    }
    // numpy.savez calls arrays that were given no names arr_0 and arr_1.
    const bool is_answers =
        !has_word(name, {"names"}) &&
        has_word(name, {"y", "label", "labels", "target", "targets", "mask", "masks", "arr_1"});
    const bool is_inputs = !is_answers && has_word(name, {"x", "image", "images", "inputs",
                                                          "features", "data", "arr_0"});
    has_inputs |= is_inputs;
    if (split_named(name) != split || !(is_inputs || is_answers)) continue;
    std::string& chosen = is_inputs ? inputs : answers;
    if (!chosen.empty()) {
      fail("{}: both {} and {} could be the {}; keep one", file.string(), excerpt(chosen),
           excerpt(name), is_inputs ? "samples" : "labels");
    }
    chosen = name;
  }
  if (found.empty()) {
    fail(
        "{}: this zip archive holds no NumPy arrays; unpack it, or if it is a spreadsheet, save it "
        "as CSV",
        file.string());
  }
  if (!has_inputs) {
    fail(
        "{}: expected arrays named x_train, y_train, x_test and y_test, or x and y, found {}; "
        "rename them",
        file.string(), excerpt(found));
  }
  if (inputs.empty()) return std::nullopt;

  Samples samples{read_npy(open_member(archive.get(), file, inputs))};
  if (!answers.empty()) samples.answers = read_npy(open_member(archive.get(), file, answers));
  if (groups.empty() && !is_one_of(options.group_column, {"", "none"})) {
    fail("{}: it has no array {}, only {}", file.string(), excerpt(options.group_column),
         excerpt(found));
  }
  if (groups.empty() || split != Split::unnamed) return samples;
  const std::vector<double> keys = read_npy_names(open_member(archive.get(), file, groups));
  if (std::ssize(keys) != samples.inputs.count()) {
    fail("{}: expected a group for each of the {} samples in {}, found {}", file.string(),
         samples.inputs.count(), excerpt(groups), keys.size());
  }
  if (std::set(keys.begin(), keys.end()).size() > 1) samples.keys = {SplitBy::group, keys};
  return samples;
}

}  // namespace tiny::detail::data
