#include "file_list.h"

#include <algorithm>
#include <regex>

#include "../../files/checksum.h"
#include "../../training/splits.h"
#include "mask_layout.h"

namespace tiny::detail::data {
namespace {

using FileList = std::vector<fs::path>;

// A regular expression that is searched for in the paths of files.
class PathPattern {
 public:
  PathPattern(const std::string& text, Option option) : text_(text), option_(std::move(option)) {
    // The standard library needs stack memory for each character of a pattern.
    if (text.size() > 500) fail({option_, ": the pattern has over 500 characters; shorten it"});
    try {
      regex_.assign(text);
    } catch (const std::regex_error& error) {
      fail({option_, fmt::format(": {} is not a regular expression ({}); correct it", excerpt(text),
                                 error.what())});
    }
  }

  // Returns the text of the first bracket. The path begins below `folder`. If that does not match,
  // it begins with the folder's name, as in train/7_anna.wav.
  std::optional<std::string> search(const fs::path& file, const fs::path& folder) const {
    const fs::path relative = file.lexically_relative(folder);
    const bool is_split = split_named(folder.filename().string()) != Split::unnamed;
    for (const fs::path& path : {relative, is_split ? folder.filename() / relative : relative}) {
      const std::string name = path.generic_string();
      if (std::smatch match; std::regex_search(name, match, regex_)) return match[1].str();
    }
    return std::nullopt;
  }

  // The same for a pattern that must find a name in every file.
  std::string name_in(const fs::path& file, const fs::path& folder) const {
    if (regex_.mark_count() == 0) {
      fail({option_, fmt::format(": {} has no brackets; put the part that is the name in ( and )",
                                 excerpt(text_))});
    }
    std::string name = search(file, folder).value_or("");
    if (!name.empty()) return name;
    fail({folder.string(), ": ", option_,
          fmt::format(" {} finds no name in {}; correct the pattern, or move the file away",
                      excerpt(text_), excerpt(file.lexically_relative(folder).generic_string()))});
  }

 private:
  std::string text_;
  Option option_;
  std::regex regex_;
};

FileList samples_below(const fs::path& folder, Format format) {
  FileList files = files_below(folder);
  std::erase_if(files, [&](const fs::path& file) { return !is_sample_file(file, format); });
  return files;
}

// With a label pattern, the files may lie anywhere below the folder. The samples are the kind of
// file that is most common there.
Layout layout_of_any_files(const fs::path& folder) {
  const FileList files = files_below(folder);
  const auto count = [&](Format format) {
    return std::count_if(files.begin(), files.end(),
                         [&](const fs::path& file) { return is_sample_file(file, format); });
  };
  const Format format = std::max({Format::sounds, Format::pictures, Format::recordings},
                                 [&](Format a, Format b) { return count(a) < count(b); });
  FileList parts = list_folder(folder);
  std::erase_if(parts, [&](const fs::path& entry) {
    return is_directory(entry) ? samples_below(entry, format).empty()
                               : !is_sample_file(entry, format);
  });
  const auto is_split = [](const fs::path& entry) {
    return is_directory(entry) && split_named(entry.filename().string()) != Split::unnamed;
  };
  const bool has_splits = parts.size() > 1 && std::all_of(parts.begin(), parts.end(), is_split);
  return has_splits ? by_split(format, parts) : Layout{format, {folder}};
}

// The files that patterns are searched in. Masks do not count, but their pictures do.
Layout layout_for_patterns(const fs::path& folder) {
  std::optional<Layout> layout = mask_folders_in(folder);
  if (!layout) return layout_of_any_files(folder);
  layout->format = Format::pictures;
  for (FileList* split : {&layout->train, &layout->test, &layout->validation}) {
    if (!split->empty()) split->pop_back();  // the folder of masks
  }
  return *layout;
}

// The share of the layout's files in which the pattern finds something. It is 0 without files.
double share_matched(const PathPattern& pattern, const Layout& layout) {
  double files = 0, matched = 0;
  for (const FileList& split : {layout.train, layout.test, layout.validation}) {
    for (const fs::path& folder : split) {
      for (const fs::path& file : samples_below(folder, layout.format)) {
        ++files;
        matched += pattern.search(file, folder).has_value();
      }
    }
  }
  return matched / std::max(files, 1.0);
}

// The files of each class. Files of other kinds are added to `others`.
auto files_by_class(const fs::path& folder, Format format, const LoadOptions& options,
                    FileList& others) {
  std::map<std::string, FileList, decltype(&class_order)> classes(class_order);
  if (const std::string& text = options.model.recipe.patterns.label; !text.empty()) {
    const PathPattern pattern(text, Option{"label_pattern"});
    for (const fs::path& file : files_below(folder)) {
      (is_sample_file(file, format) ? classes[pattern.name_in(file, folder)] : others)
          .push_back(file);
    }
    return classes;
  }
  const FileList entries = list_folder(folder);
  for (const fs::path& entry : entries) {
    if (!is_directory(entry)) continue;
    for (const fs::path& file : files_below(entry)) {
      (is_sample_file(file, format) ? classes[entry.filename().string()] : others).push_back(file);
    }
  }
  for (const fs::path& file : classes.empty() ? entries : FileList{}) {
    if (is_sample_file(file, format)) classes[class_in_name(file)].push_back(file);
  }
  return classes;
}

// Returns the numbers of the files that belong to the split.
std::vector<int> files_in_split(const FileList& files, const fs::path& folder, Split split,
                                const std::string& test_pattern, std::vector<Message>& notes) {
  std::vector<int> chosen = in_order(static_cast<int>(files.size()));
  if (test_pattern.empty()) return chosen;
  const Option option{"test_pattern"};
  const PathPattern pattern(test_pattern, option);
  std::erase_if(chosen, [&](int i) {
    return pattern.search(files[i], folder).has_value() != (split == Split::test);
  });
  const size_t tests = split == Split::test ? chosen.size() : files.size() - chosen.size();
  const Message words = {
      folder.string(), ": ", option,
      fmt::format(" {} matches {} of the {} files", excerpt(test_pattern), tests, files.size())};
  if (tests == 0 || tests == files.size()) fail({words, "; it must match only the test files"});
  if (split == Split::test) notes.push_back({words, ", so they are the test split"});
  return chosen;
}

}  // namespace

LoadOptions with_patterns_settled(const fs::path& path, LoadOptions options) {
  FilePatterns& patterns = options.model.recipe.patterns;
  if (patterns != FilePatterns{} && is_directory(path)) {
    const Layout layout = layout_for_patterns(path);
    const auto share = [&](const std::string& text, Option option) {
      return text.empty() ? 0 : share_matched(PathPattern(text, std::move(option)), layout);
    };
    if (share(patterns.label, Option{"label_pattern"}) < 1) patterns.label.clear();
    if (share(patterns.group, Option{"group_pattern"}) < 1) patterns.group.clear();
    const double tests = share(patterns.test, Option{"test_pattern"});
    if (tests == 0 || tests == 1 || layout.train != FileList{path}) patterns.test.clear();
  } else {
    patterns = {};
  }
  const auto replace_by = [&](const std::string& given, const Option& option, std::string& own) {
    if (given.empty()) return;
    own = given == "none" ? "" : given;
    if (own.empty() || is_directory(path) || !exists(path)) return;
    fail({path.string(), ": ", option, " reads the names of files, so it needs a folder"});
  };
  replace_by(options.label_pattern, Option{"label_pattern"}, patterns.label);
  replace_by(options.group_pattern, Option{"group_pattern"}, patterns.group);
  replace_by(options.test_pattern, Option{"test_pattern"}, patterns.test);
  return options;
}

Layout find_layout(const fs::path& path, const LoadOptions& options) {
  const FilePatterns& patterns = options.model.recipe.patterns;
  Layout layout =
      patterns.label.empty() || !is_directory(path) ? find_layout(path) : layout_of_any_files(path);
  if (layout.format == Format::masks && !patterns.test.empty()) {
    fail({path.string(), ": ", Option{"test_pattern"}, " does not work with masks; put the test",
          " files into test/images and test/masks"});
  }
  if (!is_folder_of_files(layout.format) && layout.format != Format::masks &&
      patterns != FilePatterns{}) {
    fail({path.string(), ": a pattern needs a file for each sample, with its class; name the class",
          " with ", Option{"label_pattern"}, ", or use no pattern"});
  }
  if (patterns.test.empty()) return layout;
  if (!layout.test.empty() || !layout.validation.empty()) {
    fail({path.string(), ": it has a test split already; leave out ", Option{"test_pattern"}});
  }
  layout.test = layout.train;
  return layout;
}

void find_groups(const fs::path& folder, const LoadOptions& options, Samples& samples) {
  const std::string& pattern = options.model.recipe.patterns.group;
  if (pattern.empty()) return;
  const PathPattern groups(pattern, Option{"group_pattern"});
  samples.keys.by = SplitBy::group;
  for (const std::string& file : samples.sources) {
    samples.keys.values.push_back(crc32_of(groups.name_in(file, folder)));
  }
}

Samples list_files(const fs::path& folder, Format format, Split split, const LoadOptions& options) {
  const FilePatterns& patterns = options.model.recipe.patterns;
  Samples samples{.inputs = {}, .has_class_folders = true};
  FileList files, others;
  std::vector<int> labels;
  for (const auto& [name, members] : files_by_class(folder, format, options, others)) {
    files.insert(files.end(), members.begin(), members.end());
    labels.resize(files.size(), static_cast<int>(samples.classes.size()));
    samples.classes.push_back(name);
  }
  if (files.empty()) fail("{}: its subfolders hold no samples; add some", folder.string());
  if (!others.empty()) {
    const char* kind = format == Format::pictures ? picture_formats
                       : format == Format::sounds ? "WAV"
                                                  : "CSV";
    samples.notes.push_back(fmt::format("{}: left out {} file(s) that are not {}, such as {}",
                                        folder.string(), others.size(), kind, others[0].string()));
  }
  if (!patterns.label.empty() && options.label_pattern.empty()) {
    samples.notes.push_back({folder.string(), ": the classes come from the model's ",
                             Option{"label_pattern"}, " ", excerpt(patterns.label)});
  }

  std::vector<int> order = files_in_split(files, folder, split, patterns.test, samples.notes);
  if (!options.test_only) Random().shuffle(order);
  samples.answers = {folder.string(), {std::ssize(order)}};
  for (const int i : order) {
    samples.sources.push_back(files[i].string());
    samples.answers.numbers.push_back(labels[i]);
  }
  find_groups(folder, options, samples);
  return samples;
}

}  // namespace tiny::detail::data
