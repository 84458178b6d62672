// Everything that a model file holds, in either format. The formats know nothing about particular
// layers. Each layer checks its own options and arrays when it is made.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "../../layers/describe/names.h"
#include "../model/model.h"

namespace tiny::detail {

inline constexpr uint32_t format_version = 4;

// These limits, and those in kernels/base/limits.h, keep a damaged file from using much time or
// memory.
inline constexpr uint64_t max_binary_bytes = 800 << 20;  // the largest network, with Adam's state
inline constexpr uint64_t max_json_bytes = 128 << 20;
inline constexpr size_t max_json_numbers = 1 << 23;  // each takes up to 48 bytes while it is read
inline constexpr size_t max_json_depth = 16;
inline constexpr size_t max_entries = 1 << 20;  // items in a list or a table, or bytes in a text

// What a checkpoint adds to a model (tiny/training/checkpoint.cpp). Empty in other files.
struct TrainingState {
  Options options = {};
  Arrays arrays = {};

  bool operator==(const TrainingState&) const = default;
};

struct ModelFile {
  ModelDescription model;
  TrainingState training = {};

  bool operator==(const ModelFile&) const = default;
};

// A recipe in the terms of a model file: named options, named arrays, and its table.
struct RecipeRecord {
  Options options = {};
  Arrays arrays = {};
  std::vector<Column> table = {};
};
RecipeRecord record_of(const Recipe& recipe);  // leaves out the defaults
Recipe recipe_of(const RecipeRecord& record);  // throws for an unknown or impossible entry

// The name's extension chooses the format to write; the first bytes tell which one to read.
void write_model_file(const std::filesystem::path& path, const ModelFile& file);
ModelFile read_model_file(const std::filesystem::path& path);

// The formats themselves.
inline constexpr std::string_view binary_magic = "\x89TINY\r\n\x1a";
std::string to_binary(const ModelFile& file);
ModelFile from_binary(std::string_view bytes);
std::string to_json(const ModelFile& file);
ModelFile from_json(std::string_view text);
void inspect_json(std::string_view text);  // checks its syntax and the limits
// A recipe alone, as it stands in a JSON model.
std::string recipe_to_json(const Recipe& recipe);
Recipe recipe_from_json(std::string_view text);
// One object whose values are numbers, words, true or false.
Options options_from_json(std::string_view text);

// In the order of Array::values.
inline constexpr auto array_type_names = words("float32", "uint8", "int8", "int32");

// The keys that have a fixed meaning in a JSON model file. Any other key is an option.
inline constexpr auto model_keys = words("version", "frozen", "input", "classes", "columns",
                                         "recipe", "arrays", "layers", "training");
inline constexpr auto layer_keys = words("kind", "name", "inputs", "arrays");
inline constexpr auto training_keys = words("arrays");
inline constexpr auto recipe_keys = words("table", "arrays");
inline constexpr auto column_keys =
    words("name", "place", "role", "categories", "offset", "unit", "range");
inline constexpr auto array_keys = words("type", "dims", "values");

// The checks that both formats make when they read or write: all numbers are finite, each array has
// as many values as its dimensions say, and all sizes are within the limits.
void check_contents(const ModelFile& file);
void check_version(int64_t version);

// Gives a variant the alternative with this index, which must exist.
template <class... Types>
void choose_type(std::variant<Types...>& variant, size_t index) {
  variant = std::array{std::variant<Types...>(std::in_place_type<Types>)...}.at(index);
}

}  // namespace tiny::detail
