#include <fstream>
#include <utility>

#include "../../../kernels/runtime/machine.h"
#include "../../../kernels/runtime/platform.h"
#include "../../data/formats/layout.h"
#include "../../data/formats/mask_layout.h"
#include "../../data/reading.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../training/anomaly.h"
#include "../../training/in_parallel.h"
#include "../../training/scoring.h"
#include "../../training/segmenting.h"
#include "../flags/any_model.h"
#include "../flags/data_flags.h"
#include "../flags/values.h"
#include "../terminal/predictions.h"
#include "../terminal/terminal.h"
#include "command.h"
#include "mask_output.h"

namespace tiny::command {
namespace {

namespace fs = std::filesystem;

// The samples of a file, or the reason why they could not be read.
struct ReadFile {
  Data data;
  std::exception_ptr error;
};

// Reads the first of the files. If that is a picture, the pictures after it are read at the same
// time, by the other threads. Other files may be large, so they are read alone.
std::vector<ReadFile> read_next(std::span<const std::string> files, const LoadOptions& options,
                                detail::Progress* progress) {
  const auto is_picture = [](const std::string& file) {
    return detail::data::is_sample_file(file, detail::data::Format::pictures);
  };
  files = files.first(std::min<size_t>(files.size(), std::max(32, 4 * threads())));
  const auto pictures = std::find_if_not(files.begin(), files.end(), is_picture) - files.begin();
  std::vector<ReadFile> read(std::max<size_t>(pictures, 1));
  detail::in_parallel(
      static_cast<int>(read.size()),
      [&](int i) {
        try {
          Data data = detail::load_to_predict(files[i], options);
          detail::about(files[i],
                        [&] { detail::check_pixel_scale(options.model, data.test.inputs()); });
          read[i].data = std::move(data);
        } catch (...) {
          read[i].error = std::current_exception();
        }
      },
      progress);
  return read;
}

// The outputs for the samples of several small files. They run together, because a model takes
// nearly as long to prepare its weights for one sample as for a whole batch.
std::vector<float> run_together(Model& model, std::span<const ReadFile> files) {
  std::vector<float> inputs, outputs;
  const Shape shape = model.input_shape();
  for (const ReadFile& file : files) {
    for (const Batch& batch : file.data.test.batches(1, model.info())) {
      inputs.insert(inputs.end(), batch.images.begin(), batch.images.end());
    }
  }
  const int count = static_cast<int>(inputs.size() / shape.size());
  const Dataset samples(Tensor(batch_of(count, shape), std::move(inputs)));
  for (const Batch& batch : samples.batches(model.usual_batch())) {
    const Tensor output = model.run(batch.images);
    outputs.insert(outputs.end(), output.begin(), output.end());
  }
  return outputs;
}

class Predict : public Command {
 public:
  void declare(CLI::App& app) override {
    app.add_option("MODEL", model_path_, "A trained or frozen model")->required();
    app.add_option("FILE", paths_, "Pictures, files of samples such as a table, or folders")
        ->required()
        ->take_all();
    app.add_option("--out", out_,
                   "Write the answers as a .csv table, or masks as a .png file or in a folder")
        ->type_name("PATH");
    app.add_flag("--show", show_, "Draw what the network saw");
    table_.declare(app);
    declare_pixels(app, pixels_);
    add_choice<Prepare>(app, "--prepare", prepare_, prepare_names,
                        "How a picture is fitted to the input (as in training)");
    add_choice<Arithmetic>(app, "--arithmetic", arithmetic_, detail::arithmetic_names,
                           "Which arithmetic to compute in (the model's own)");
  }

  Status run(bool json) override {
    json_ = json;
    for (const std::string& argument : std::exchange(paths_, {})) {
      for (std::string& path : detail::expand_wildcards(argument))
        paths_.push_back(std::move(path));
    }
    Model model = Model::load(model_path_, pixels_);
    segments_ = model.info().task == Task::segment;
    if (segments_) detail::check_segmenter(model.input_shape(), model.output_shape());
    if (!out_.empty() && !segments_) check_out();
    if (model.info().task == Task::generate) {
      detail::fail("{}: it is a text model; let it continue a text with tiny generate",
                   model_path_);
    }
    if (arithmetic_) model.set_arithmetic(*arithmetic_);
    LoadOptions options = table_.applied_to(model.load_options());
    options.model = overridden(options.model, prepare_);

    const Recipe& recipe = model.info().recipe;
    may_have_windows_ = detail::is_signal(model.input_shape()) || recipe.sound ||
                        recipe.windows.length > 0 || options.window > 0;

    std::vector<std::string> files;
    for (const std::string& path : paths_) {
      or_report([&] {
        for (std::string& file : files_at(path)) files.push_back(std::move(file));
      });
    }
    if (!out_.empty() && segments_) mask_output_.emplace(out_, paths_, files);
    answer_all(model, files, options);
    if (json) fmt::print("{}]\n", answers_ == 0 ? "[" : "");
    if (!out_.empty() && answers_ > 0) {
      if (!segments_) detail::replace_file(out_, has_windows_ ? csv_with_times_ : csv_);
      fmt::print(json ? stderr : stdout, "Saved {}: {}\n", printable(out_),
                 counted(answers_, segments_ ? "mask" : "answer"));
    } else if (segments_ && !json && answers_ > 0) {
      note("The masks are not saved; --out names a folder for them.");
    }
    return status_;
  }

 private:
  // A file that cannot be read is reported, and the others are still answered.
  bool or_report(const std::function<void()>& read) try {
    read();
    return true;
  } catch (const std::runtime_error& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    report(ours ? ours->message() : error.what());
    status_ = Status::failed;
    return false;
  }

  bool is_out(const fs::path& file) const {
    std::error_code missing;
    return fs::equivalent(file, out_, missing);
  }

  void check_out() const {
    if (detail::extension_of(out_) != ".csv")
      throw UsageError("--out needs a name that ends in .csv");
    // A file of earlier answers may be replaced, even if it is in a folder of samples.
    std::string first_line;
    std::getline(std::ifstream(out_, std::ios::binary), first_line);
    const bool holds_answers = first_line.starts_with("file,index,");
    for (const std::string& path : paths_) {
      if (is_out(path)) throw UsageError("--out would replace " + path + "; choose another name");
      if (!holds_answers) detail::check_not_replaced(path, out_, "the data");
    }
    detail::check_writable(out_);
  }

  // The file itself, or the pictures and the files of samples in a folder and its subfolders.
  std::vector<std::string> files_at(const std::string& path) const {
    if (!fs::is_directory(path)) return {path};
    std::vector<std::string> files, others;
    std::vector<fs::path> entries = detail::data::files_below(path, may_have_windows_);
    if (const auto layout = segments_ ? detail::data::mask_folders_in(path) : std::nullopt) {
      entries.clear();  // the masks are no samples
      for (const auto* split : {&layout->train, &layout->validation, &layout->test}) {
        if (split->empty()) continue;
        for (fs::path& file : detail::data::list_folder(split->front()))
          entries.push_back(std::move(file));
      }
    }
    for (const fs::path& file : entries) {
      if (is_out(file)) continue;
      const bool is_recording =
          may_have_windows_ &&
          (is_directory(file) || is_sample_file(file, detail::data::Format::recordings));
      (is_recording || detail::data::names_samples(file) ? files : others).push_back(file.string());
    }
    if (files.empty()) detail::fail("{}: it holds no pictures, tables or arrays", path);
    if (!others.empty()) {
      note(fmt::format("Note: {}: left out {} of other kinds, such as {}.", path,
                       counted(std::ssize(others), "file"), others[0]));
    }
    return files;
  }

  // A bar must not share the screen with answers. Those may also reach the screen through a pipe.
  bool may_show_bar() const { return !show_ && ((!out_.empty() && !json_) || is_file(stdout)); }

  void answer_all(Model& model, std::span<const std::string> files, const LoadOptions& options) {
    // Each file counts twice, for reading and for predicting. A single file shows its own progress.
    std::optional<detail::Progress> progress;
    if (files.size() > 1 && may_show_bar()) progress.emplace("Predicting", 2 * std::ssize(files));
    while (!files.empty()) {
      const auto some = read_next(files, options, progress ? &*progress : nullptr);
      std::vector<float> outputs;
      detail::RunBatch run = [&](const Tensor& in, Tensor& out) { out = model.run(in); };
      if (some.size() > 1) {
        outputs = run_together(model, some);
        run = detail::replaying(model, outputs).run;
      }
      for (size_t i = 0; i < some.size(); ++i) answer(model, run, files[i], some[i]);
      files = files.subspan(some.size());
      if (progress) progress->advance(static_cast<double>(some.size()));
    }
  }

  void answer(const Model& model, const detail::RunBatch& run, const std::string& file,
              const ReadFile& read) {
    const Dataset& samples = read.data.test;
    if (read.error) return void(or_report([&] { std::rethrow_exception(read.error); }));
    predict(model, run, file, samples, read.data.test_windows);
    say_notes(read.data.notes);
    warn_of_strays(model, samples, file);
  }

  void predict(const Model& model, const detail::RunBatch& run, const std::string& file,
               const Dataset& samples, std::span<const WindowPlace> windows) {
    const ModelInfo& info = model.info();
    const detail::Offsets offsets = detail::output_offsets(info.recipe, info.task);
    int index = 0;
    std::optional<detail::Progress> progress;
    if (may_show_bar()) progress.emplace("Predicting", samples.size());
    Tensor output;
    for (const Batch& batch : samples.batches(model.usual_batch(), info)) {
      run(batch.images, output);
      const bool classifies = info.task == Task::classify;
      const auto answers =
          classifies ? detail::answers_of(output, detail::output_of(model)) : detail::Answers{};
      const auto scores = info.task == Task::reconstruct
                              ? anomaly_scores(info, batch.images, output)
                              : std::vector<float>(output.dims().n);
      const Tensor masks =
          segments_ ? detail::masks_of(output, detail::output_of(model)) : Tensor();
      for (int n = 0; n < output.dims().n; ++n, ++index) {
        Prediction one{info,    file,     index, batch.images.sample(n), output.sample(n),
                       offsets, scores[n]};
        if (classifies) {
          one.answer = answers.classes[n];
          one.probabilities = answers.probabilities.sample(n);
          one.logits = answers.logits.sample(n);
        }
        if (segments_) one.mask = masks.sample(n);
        if (mask_output_) {
          mask_output_->write(file, index, samples.size(), one.mask, masks.dims().sample(), info);
        }
        if (!windows.empty()) one.window = &windows[index];
        write(one, samples.size() > 1);
        show(batch.images, n, info);
        if (info.task == Task::reconstruct) show(output, n, info);
      }
      if (progress) progress->reach(index);
    }
  }

  // JSON is printed one answer at a time, so that a large table needs no more memory.
  void write(Prediction one, bool is_one_of_many) {
    if (!out_.empty() && !segments_) add_to_tables(one);
    if (json_) {
      fmt::print("{}{}", answers_ == 0 ? '[' : ',', one.as_json());
    } else if (out_.empty()) {
      fmt::print("{}{}{}: {}\n", printable(one.file),
                 is_one_of_many ? fmt::format("[{}]", one.index) : "", one.place_in_words(),
                 one.in_words());
    }
    ++answers_;
  }

  // The table has columns for times if any file is cut into windows. That may be a later file, so a
  // model of signals keeps the table in both forms.
  void add_to_tables(Prediction& one) {
    has_windows_ |= one.window != nullptr;
    if (!has_windows_) csv_ += (answers_ == 0 ? one.csv_header() : "") + one.as_csv();
    one.has_time_columns = true;
    if (may_have_windows_)
      csv_with_times_ += (answers_ == 0 ? one.csv_header() : "") + one.as_csv();
  }

  void show(const Tensor& batch, int n, const ModelInfo& info) const {
    if (show_) draw(to_picture(batch, n, info), json_ ? stderr : stdout);
  }

  std::string model_path_, pixels_, out_;
  std::vector<std::string> paths_;
  TableFlags table_;
  bool show_ = false, json_ = false;
  Prepare prepare_ = Prepare::automatic;
  std::optional<Arithmetic> arithmetic_;

  Status status_ = Status::done;
  int64_t answers_ = 0;
  std::string csv_, csv_with_times_;
  bool may_have_windows_ = false, has_windows_ = false;
  bool segments_ = false;
  std::optional<MaskOutput> mask_output_;
};

}  // namespace

std::unique_ptr<Command> make_predict() { return std::make_unique<Predict>(); }

}  // namespace tiny::command
