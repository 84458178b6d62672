// What a recipe says about a model's inputs.
#pragma once

#include "../../layers/describe/names.h"
#include "model.h"

namespace tiny::detail {

inline constexpr auto input_kind_names = words("unknown", "pixels", "measurements", "text");
inline constexpr auto column_role_names = words("input", "label", "ignored", "time", "group");
inline constexpr auto split_names = words("nothing", "inputs", "group", "time", "place");

// A row with fewer values than this is not taken for a picture.
inline constexpr int least_side = 8, least_picture = least_side * least_side;

inline bool is_picture(Shape shape) { return shape.height > 1 && shape.width > 1; }
// A signal has channels of steps, which may lie along the height or along the width.
inline bool is_signal(Shape shape) { return shape.pixels() > 1 && !is_picture(shape); }

// Returns the side of the square picture that has this many values, if there is such a picture.
std::optional<int> square_side(int64_t values);

// Values from 0 to 1 may be pictures that were already divided by 255. Their kind stays unknown, so
// that the model accepts both such values and bytes. All other real values are measurements.
InputKind kind_of_reals(std::span<const float> values, Shape shape);

// Throws unless the recipe's parts fit each other and this input.
void check_recipe(const Recipe& recipe, Shape input);

std::vector<Column> columns_in_role(const Recipe& recipe, ColumnRole role);

std::string column_name(const Column& column);  // "mass", or "column 3" if it has no name
// A name for each input value that the recipe's columns give: "mass", "island=Dream", "column 3".
std::vector<std::string> value_names(const Recipe& recipe);
std::vector<std::string> value_names(const ModelInfo& info);  // its `columns`, if it has them

// For messages: column "mass", channel 2, or "the input" where a picture has only one channel.
std::string input_name(const ModelInfo& info, Shape input, int64_t offset);

// Guesses from the input's range whether a model takes pixels, if its recipe does not say.
InputKind implied_kind(Shape input, double low, double high, double pixel_divisor);
InputKind implied_kind(const ModelDescription& model);

// The stride if the user gives none: half a window, or 1 for a forecast.
inline int usual_stride(int window, int horizon) { return horizon > 0 ? 1 : (window + 1) / 2; }
// Whether Windowing::sampling_rate is counted in seconds, because the time column has a unit.
bool has_time_in_seconds(const std::vector<Column>& columns);
// "a rate of 20 Hz", or "a step of 50 in the time column" if the time's unit is not known.
std::string rate_in_words(double rate, bool is_in_seconds);

// Describes the table's columns to the user, with one line for each role that is in use.
std::vector<std::string> schema_in_words(const Recipe& recipe);

}  // namespace tiny::detail
