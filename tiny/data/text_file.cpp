// Reads a text as a data set. docs/text.md is the manual.
#include "text_file.h"

#include <cmath>

#include "../files/disk.h"
#include "../model/gpt.h"
#include "../model/text.h"
#include "../model/tokens.h"
#include "../training/fingerprint.h"
#include "../training/text_windows.h"
#include "formats/limits.h"
#include "formats/source.h"

namespace tiny::detail::data {
namespace {

struct TextFile {
  std::string path, text;
};

TextFile read_text_file(const std::filesystem::path& path) {
  Source source(path, max_text_bytes);
  std::string text;
  for (std::string part; !(part = source.read(1 << 20)).empty();) text += part;
  // Some editors begin a file with a byte order mark, which is not a part of its text.
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.empty()) source.fail("it is empty; name a file of UTF-8 text");
  about(path, [&] { check_utf8(text); });
  return {path.string(), std::move(text)};
}

class TextLoader {
 public:
  explicit TextLoader(const LoadOptions& options)
      : options_(options),
        model_(options.model),
        context_(options.input ? options.input->width : GptOptions().context) {
    if (options.input && options.input->size() != context_) {
      fail(
          "a text needs a model with an input of 1x1xN, such as the preset gpt, but this one has "
          "{}",
          to_string(*options.input));
    }
    model_.task = Task::generate;
    data_.recipe = model_.recipe;
    data_.recipe.kind = InputKind::text;
  }

  Data load_folder(const std::filesystem::path& folder) {
    const TextFile test = read_text_file(folder / "test.txt");
    if (!options_.test_only) {
      const TextFile train = read_text_file(folder / "train.txt");
      settle_vocabulary(train.text + test.text);
      take_training_split(train, tokens_of(train));
    }
    settle_vocabulary(test.text);
    take_test_split(test, tokens_of(test));
    if (!data_.recipe.split) data_.recipe.split.emplace();
    return std::move(data_);
  }

  Data load_file(const std::filesystem::path& path) {
    const TextFile file = read_text_file(path);
    settle_vocabulary(file.text);
    const std::vector<int> tokens = tokens_of(file);
    // A model that has held out the end of a text keeps that share.
    const SplitRule earlier = model_.recipe.split.value_or(SplitRule{});
    const double share = earlier.share > 0 ? earlier.share : options_.hold_out;
    const int64_t count = std::ssize(tokens);
    const int64_t held_out =
        std::min(count, std::max<int64_t>(std::llround(share * static_cast<double>(count)), 2));
    const std::string end = fmt::format("the last {:g}% of {}, which has {}", 100 * share,
                                        file.path, counted(held_out, "token"));
    const std::span<const int> before_end = std::span(tokens).first(count - held_out);
    if (options_.test_only) {
      take_test_split(file, tokens);
      const bool is_training_file =
          earlier.share > 0 && share_learned(data_.test, model_.recipe) > (1 - share) / 2;
      if (!is_training_file) return std::move(data_);
      data_.notes.emplace_back("the model was trained on this text, so the score is for " + end);
      take_test_split(file, std::span(tokens).last(held_out));
      leave_out_repeats(about(file.path, [&] { return text_windows(before_end, context_); }));
      if (data_.test.empty()) fail("{} only repeats earlier passages; score another text", end);
      return std::move(data_);
    }
    take_training_split(file, before_end);
    take_test_split(file, std::span(tokens).last(held_out));
    data_.recipe.split = {.by = SplitBy::time, .share = share};
    data_.notes.emplace_back("the test split is " + end);
    leave_out_repeats(data_.train);
    if (data_.test.empty()) {
      take_training_split(file, tokens);
      data_.recipe.split.emplace();
      data_.notes = {
          Message(fmt::format("there is no test split, because the end of {} only repeats "
                              "earlier passages; remove the repeats to get a test score",
                              file.path))};
    }
    return std::move(data_);
  }

 private:
  void leave_out_repeats(const Dataset& train) {
    const int64_t all = count_tokens(data_.test.targets());
    data_.test = without_repeats(data_.test, train);
    if (const int64_t repeated = all - count_tokens(data_.test.targets()); repeated > 0) {
      data_.notes.emplace_back(fmt::format(
          "{} of that end are not scored, because the training text has the same passages",
          counted(repeated, "token")));
    }
  }

  void settle_vocabulary(std::string_view text) {
    if (model_.classes.empty()) model_.classes = characters_in(text);
    data_.classes = model_.classes;
  }

  std::vector<int> tokens_of(const TextFile& file) const {
    return about(file.path, [&] { return to_tokens(model_, file.text); });
  }

  void take_training_split(const TextFile& file, std::span<const int> tokens) {
    if (options_.needs_answers && std::ssize(tokens) <= context_) {
      fail(
          "{}: it has {} to train on, but the model's context needs at least {}; use a longer text",
          file.path, counted(std::ssize(tokens), "token"), context_ + 1);
    }
    data_.train = about(file.path, [&] { return text_windows(tokens, context_); });
    data_.train_file = file.path;
  }

  void take_test_split(const TextFile& file, std::span<const int> tokens) {
    data_.test = about(file.path, [&] { return text_windows(tokens, context_); });
    data_.test_file = file.path;
  }

  const LoadOptions& options_;
  ModelInfo model_;
  int context_;
  Data data_;
};

}  // namespace

bool is_text_folder(const std::string& path) {
  const std::filesystem::path folder = path;
  std::error_code absent;
  return is_regular_file(folder / "train.txt", absent) &&
         is_regular_file(folder / "test.txt", absent);
}

std::vector<int> read_text_window(const std::string& path, const ModelInfo& model, int length,
                                  int index) {
  const TextFile file = read_text_file(path);
  const std::vector<int> tokens = about(path, [&] { return to_tokens(model, file.text); });
  const int64_t count = std::ssize(tokens), first = int64_t{index} * length;
  if (first >= count) {
    fail({fmt::format("{}: there is no window {}; with {} in each, ", path, index,
                      counted(length, "token")),
          Option{"index"}, fmt::format(" is 0 to {}", (count - 1) / length)});
  }
  return {tokens.begin() + first, tokens.begin() + std::min(first + length, count)};
}

Data read_text(const std::string& path, const LoadOptions& options) {
  if (is_text_folder(path)) return TextLoader(options).load_folder(path);
  if (std::filesystem::is_directory(path)) {
    fail("{}: expected train.txt and test.txt in this folder; add them, or name one text file",
         path);
  }
  return TextLoader(options).load_file(path);
}

}  // namespace tiny::detail::data
