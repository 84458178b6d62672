// The library's enums as words, and its plain structs as the package's dataclasses.
#pragma once

#include <algorithm>

#include "../exchange/foreign.h"
#include "../explain/compare.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/sound_settings.h"
#include "../training/names.h"
#include "convert.h"

namespace tiny::python {

struct Words {
  std::string_view what;
  std::span<const std::string_view> all;
};

inline constexpr auto mode_names = detail::words("evaluate", "train");
inline constexpr auto code_type_names = detail::words("uint8", "int8");
inline constexpr auto pass_names = detail::words("forward", "input-grad", "weight-grad");

// clang-format off
inline Words words_of(Arithmetic) { return {"arithmetic", detail::arithmetic_names}; }
inline Words words_of(CalibrationMethod) { return {"method", detail::calibration_names}; }
inline Words words_of(CodeType) { return {"type", code_type_names}; }
inline Words words_of(ColumnRole) { return {"role", detail::column_role_names}; }
inline Words words_of(InputKind) { return {"kind of input", detail::input_kind_names}; }
inline Words words_of(InputOrder) { return {"input_order", detail::input_order_names}; }
inline Words words_of(LossKind) { return {"loss", detail::loss_names}; }
inline Words words_of(Loudness) { return {"loudness", detail::loudness_names}; }
inline Words words_of(Mode) { return {"mode", mode_names}; }
inline Words words_of(OptimizerKind) { return {"optimizer", detail::optimizer_names}; }
inline Words words_of(Pass) { return {"pass", pass_names}; }
inline Words words_of(Preparation) { return {"preparation", detail::preparation_names}; }
inline Words words_of(RangeRule) { return {"ranges", detail::range_rule_names}; }
inline Words words_of(Rounding) { return {"rounding", detail::rounding_names}; }
inline Words words_of(ScalingRule) { return {"scaling", detail::scaling_names}; }
inline Words words_of(ScheduleKind) { return {"schedule", detail::schedule_names}; }
inline Words words_of(SplitBy) { return {"split", detail::split_names}; }
inline Words words_of(Task) { return {"task", detail::task_names}; }
inline Words words_of(WeightScheme) { return {"weights", detail::weight_scheme_names}; }
inline Words words_of(detail::Cause) { return {"cause", detail::cause_names}; }
// clang-format on

template <class Enum>
requires std::is_enum_v<Enum>
struct Convert<Enum> {
  static constexpr auto name = const_name("str");
  static Enum from_python(nb::handle word) {
    const auto [what, all] = words_of(Enum{});
    return static_cast<Enum>(detail::index_of(what, nb::str(word).c_str(), all));
  }
  static nb::object to_python(Enum value) {
    return nb::cast(detail::name_of(value, words_of(value).all));
  }
};

// A class of the package, and a struct's members in the order of its fields.
template <auto Name, class... Members>
struct Record {
  static constexpr auto name = Name;
  std::tuple<Members...> members;
};

template <auto Name, class... Members>
Record<Name, Members...> record(Members&&... members) {
  return {{std::forward<Members>(members)...}};
}

inline auto fields(Range& r) { return record<const_name("Range")>(r.min, r.max); }
inline auto fields(Rescale& r) {
  return record<const_name("Rescale")>(r.multiplier, r.shift, r.rounds_twice);
}
inline auto fields(Quantization& r) {
  return record<const_name("Quantization")>(r.scale, r.zero_point, r.min_code, r.max_code);
}

inline auto fields(Precision& r) {
  return record<const_name("Precision")>(r.arithmetic, r.weight_bits, r.activation_bits,
                                         r.gradient_bits, r.weights, r.ranges, r.rounding,
                                         r.group_size);
}
inline auto fields(Bend& r) { return record<const_name("Bend")>(r.from, r.to); }
inline auto fields(Scaling& r) {
  return record<const_name("Scaling")>(r.mean, r.deviation, r.bends, r.changes_from);
}
inline auto fields(Column& r) {
  return record<const_name("Column")>(r.name, r.place, r.role, r.categories, r.offset, r.unit,
                                      r.low, r.high);
}
inline auto fields(TrainingFile& r) {
  return record<const_name("TrainingFile")>(r.hashes, r.checksum, r.held_out_checksum);
}
inline auto fields(SplitRule& r) {
  return record<const_name("SplitRule")>(r.by, r.share, r.seed, r.cuts);
}
inline auto fields(FilePatterns& r) {
  return record<const_name("FilePatterns")>(r.label, r.group, r.test);
}
inline auto fields(SoundFeatures& r) {
  return record<const_name("SoundFeatures")>(r.sample_rate, r.samples, r.stride, r.frame_length,
                                             r.frame_step, r.mel_bands, r.lowest_hz, r.highest_hz,
                                             r.coefficients, r.loudness, r.floor, r.removes_offset);
}
inline auto fields(Windowing& r) {
  return record<const_name("Windowing")>(r.length, r.stride, r.horizon, r.sampling_rate);
}
inline auto fields(Recipe& r) {
  return record<const_name("Recipe")>(r.kind, r.input, r.output, r.table, r.fill, r.resized_from,
                                      r.trained_on, r.split, r.missing, r.divides_stored_bytes,
                                      r.turns_emnist_upright, r.anomaly_threshold, r.token_scores,
                                      r.patterns, r.sound, r.windows, r.learns_only_normal);
}
inline auto fields(ModelInfo& r) {
  return record<const_name("ModelInfo")>(r.task, r.classes, r.prepare, r.pixel_divisor, r.columns,
                                         r.recipe, r.pixels, r.channels_last);
}
inline auto fields(LayerDescription& r) {
  return record<const_name("LayerDescription")>(r.kind, r.options, r.name, r.inputs, r.arrays);
}
inline auto fields(ModelDescription& r) {
  return record<const_name("ModelDescription")>(r.input, r.layers, r.options, r.classes, r.columns,
                                                r.recipe, r.arrays, r.frozen);
}
inline auto fields(LayerSummary& r) {
  return record<const_name("LayerSummary")>(r.name, r.kind, r.inputs, r.output, r.parameters,
                                            r.multiplies);
}

inline auto fields(WindowPlace& r) {
  return record<const_name("WindowPlace")>(r.step, r.time, r.end_time);
}
inline auto fields(Data& r) {
  return record<const_name("Data")>(r.train, r.test, r.validation, r.classes, r.columns, r.recipe,
                                    r.notes, r.train_file, r.test_file, r.places, r.test_windows);
}
inline auto fields(Schedule& r) {
  return record<const_name("Schedule")>(r.kind, r.warmup_epochs, r.step_epochs, r.step_factor,
                                        r.warmup_share, r.final_share);
}

// The rest only leave C++.

inline auto fields(Evaluation& r) {
  const auto if_any = [&](double score) {
    return r.samples > 0 ? std::optional(score) : std::nullopt;
  };
  const auto if_text = [&](double score) {
    return r.tokens > 0 ? std::optional(score) : std::nullopt;
  };
  return record<const_name("Evaluation")>(
      r.samples, if_any(r.accuracy), if_any(r.mse), array_of(r.predictions, {r.predictions.size()}),
      r.tokens, if_text(r.loss), if_text(r.perplexity()), r.auc, r.baseline_mse, r.pixels, r.iou,
      r.pixels > 0 ? std::optional(r.mean_iou) : std::nullopt);
}
inline auto fields(Footprint& r) {
  return record<const_name("Footprint")>(r.constants, r.code, r.arena, r.stack, r.buffers);
}
inline auto fields(BatchResult& r) {
  return record<const_name("BatchResult")>(r.epoch, r.batch, r.batches, r.loss, r.mean_loss,
                                           r.learning_rate);
}
inline auto fields(EpochResult& r) {
  return record<const_name("EpochResult")>(r.epoch, r.loss, r.test, r.validation, r.validation_loss,
                                           r.best_epoch, r.train_seconds);
}
inline auto fields(detail::LayerComparison& r) {
  return record<const_name("LayerComparison")>(
      r.name, r.fused, r.int8_snr, r.own_snr, r.inherited_snr, r.simulated_snr, r.clipped,
      r.codes_used, r.codes, r.dead_channels, r.differing, r.cause, r.diagnosis, r.added_loss,
      r.worst_channel, r.worst_channel_share, r.widest_channel, r.widest_channel_ratio);
}

inline auto fields(Trace::Operand& r) {
  return record<const_name("Trace.Operand")>(r.role, r.values, r.grid, r.layer, r.pass);
}
inline auto fields(Trace::Table& r) {
  return record<const_name("Trace.Table")>(r.title, r.text, r.headings, r.rows, r.lists_steps);
}
inline auto fields(Trace::Head& r) {
  return record<const_name("Trace.Head")>(r.number, r.query, r.key, r.weights);
}
inline auto fields(Trace::Result& r) { return record<const_name("Trace.Result")>(r.code, r.real); }
inline auto fields(Trace::Update& r) {
  return record<const_name("Trace.Update")>(r.learning_rate, r.grid, r.before, r.after,
                                            r.code_before, r.code_after);
}
inline auto fields(Trace::IntegerUpdate& r) {
  return record<const_name("Trace.IntegerUpdate")>(r.exponent, r.multiplier, r.shift, r.random,
                                                   r.change, r.low_before, r.low_after);
}
inline auto fields(Trace::UserValue& r) {
  return record<const_name("Trace.UserValue")>(r.value, r.mean, r.deviation, r.is_bent, r.offset);
}
inline auto fields(Trace& r) {
  // As the two structured types in _explain.py have them.
  static_assert(sizeof(Trace::Reading) == 32 && sizeof(Trace::Term) == 80);
  const auto table = [](const auto& rows, const char* type) {
    return nb::module_::import_("numpy").attr("frombuffer")(
        nb::bytes(rows.data(), std::span(rows).size_bytes()), in_package(type));
  };
  return record<const_name("Trace")>(
      r.layer, r.kind, r.fused, r.pass, std::tuple(r.at.n, r.at.c, r.at.y, r.at.x), r.operands,
      table(r.terms, "_explain.TERM"), r.bias, r.accumulator, r.scale, r.rescale, r.rule,
      table(r.readings, "_explain.READING"), r.grid, r.result, r.tuned, r.in_float, r.update,
      r.in_user_units, to_string(r), r.integer_update, r.tables, r.head, r.tokens);
}

[[noreturn]] void refuse_type(std::string_view expected, nb::handle got);

template <class Struct>
requires requires(Struct& value) { fields(value); }
struct Convert<Struct> {
  static constexpr auto type = decltype(fields(std::declval<Struct&>()))::name;
  static constexpr auto name = const_name("tiny.") + type;

  static Struct from_python(nb::handle object) {
    const nb::object python_type = in_package(type.text);
    if (!nb::isinstance(object, python_type)) refuse_type(name.text, object);
    Struct value;
    size_t place = 0;
    const auto read = [&]<class Member>(Member& member) {
      const nb::str field(python_type.attr("__match_args__")[place++]);
      const nb::object given = nb::getattr(object, field);
      try {
        member = nb::cast<Member>(given);
      } catch (const nb::cast_error&) {
        refuse_type(fmt::format("what {}.{} can hold", name.text, field.c_str()), given);
      }
    };
    std::apply([&](auto&... members) { (read(members), ...); }, fields(value).members);
    return value;
  }

  static nb::object to_python(Struct value) {
    return std::apply(
        [](auto&&... members) { return in_package(type.text)(std::move(members)...); },
        fields(value).members);
  }
};

}  // namespace tiny::python
