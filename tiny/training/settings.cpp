#include "settings.h"

#include "../../kernels/base/fail.h"
#include "../files/checksum.h"
#include "names.h"

namespace tiny::detail {

std::string split_in_words(const Dataset& split) {
  return fmt::format("{} samples (checksum {:08x})", split.size(),
                     crc32_of(split.pixels(), split.labels(), split.targets(), split.inputs()));
}

Options settings_of(const TrainOptions& options, const Data& data) {
  Options settings = optimizer_settings(options.optimizer);
  settings.insert({
      {"batch", int64_t{options.batch_size}},
      {"schedule", name_of(options.schedule.kind, schedule_names)},
      {"warmup_epochs", options.schedule.warmup_epochs},
      {"step_epochs", int64_t{options.schedule.step_epochs}},
      {"step_factor", options.schedule.step_factor},
      {"loss", options.custom_loss ? "custom" : name_of(options.loss, loss_names)},
      {"shift", int64_t{options.augmentation.shift}},
      {"flip", options.augmentation.flip},
      {"seed", static_cast<int64_t>(options.seed)},
      {"data", split_in_words(data.train)},
  });
  if (options.patience > 0) {
    settings.insert(
        {{"patience", int64_t{options.patience}}, {"validation", split_in_words(data.validation)}});
  }
  if (!options.class_weights.empty()) {
    settings["class_weights"] = joined(options.class_weights, ",");
  }
  if (options.steps > 0) settings["steps"] = int64_t{options.steps};
  if (options.relative_rates) settings["relative_rates"] = true;
  if (options.clip > 0) settings["clip"] = options.clip;
  const Schedule& schedule = options.schedule;
  if (schedule.warmup_share > 0) settings["warmup_share"] = schedule.warmup_share;
  if (schedule.final_share > 0) settings["final_share"] = schedule.final_share;
  if (options.augmentation.crop < 1) settings["crop"] = options.augmentation.crop;
  if (!options.augmentation.varies_sound) settings["vary_sound"] = false;
  if (!options.master_weights) settings["master_weights"] = false;
  return settings;
}

std::string setting_in_words(const Options& settings, const std::string& name) {
  if (!settings.contains(name)) return "unset";
  return std::visit(
      []<class Value>(const Value& value) -> std::string {
        if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
          return fmt::format("{}", value);
        }
        return "a list";
      },
      settings.at(name));
}

}  // namespace tiny::detail
