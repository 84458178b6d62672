// The flags that say where data is and how to read it, and where results go.
#pragma once

#include <string>

#include "../../../layers/describe/names.h"
#include "../../data/load.h"
#include "../../model/model.h"
#include "app.h"

namespace tiny::command {

// The flags of every command that reads a table.
class TableFlags {
 public:
  void declare(CLI::App& app);
  LoadOptions applied_to(LoadOptions options) const;

 private:
  LoadOptions given_;
};

// --mean and --std, as torchvision's Normalize has them.
class ScalingFlags {
 public:
  void declare(CLI::App& app);
  bool are_given() const { return !given_.mean.empty() || !given_.deviation.empty(); }
  Scaling for_input(Shape input) const;

 private:
  Scaling given_;
};

// The values of --prepare: those of Preparation, and one that leaves the choice open.
enum class Prepare { automatic, digits, resize };
inline constexpr auto prepare_names = detail::words("auto", "digits", "resize");

inline ModelInfo overridden(ModelInfo info, Prepare prepare) {
  if (prepare == Prepare::digits) info.prepare = Preparation::digits;
  if (prepare == Prepare::resize) info.prepare = Preparation::resize;
  return info;
}

// Loads `path`, which is the value of --data. If it is empty, this loads the bundled sample.
Data open_data(const std::string& path, const LoadOptions& options);
// Says where the data came from. Call it once nothing can go wrong any more, so that an error stays
// the only line.
void note_data(const std::string& path, const Data& data);
void say_schema(const Recipe& recipe);

// Throws unless a model can be saved there, and without replacing the data at `data_path`.
void check_model_path(const std::string& path, const std::string& data_path);
// The same for a page. Its name must end in .html, so that a typing mistake cannot replace a model.
void check_page_path(const std::string& path);

}  // namespace tiny::command
