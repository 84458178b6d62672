#include "data_flags.h"

#include "values.h"

namespace tiny::command {
namespace {

std::vector<std::string> parse_columns(const std::string& text) {
  std::vector<std::string> names = split_at(text, ",");
  for (std::string& name : names) {
    name.erase(0, name.find_first_not_of(' ')).erase(name.find_last_not_of(' ') + 1);
    if (name.empty()) detail::fail("needs a name or a number for each column, got \"{}\"", text);
  }
  return names;
}

}  // namespace

void TableFlags::declare(CLI::App& app) {
  const auto columns = [&](const char* name, std::vector<std::string>& target, const char* help) {
    add_value(app, name, "C,...", help,
              [&target](const std::string& text) { target = parse_columns(text); });
  };
  columns("--label-column", given_.label_columns,
          "The column of labels: a name, a number from 1, first or last");
  columns("--ignore", given_.ignored_columns, "Columns to leave out");
  columns("--categories", given_.category_columns,
          "Columns whose cells are names, such as postcodes");
  columns("--numbers", given_.number_columns,
          "Columns that are inputs, though they look like a time or an id");
  app.add_option("--time-column", given_.time_column,
                 "Test on the latest rows by this column; or none")
      ->type_name("C");
  app.add_option("--group-column", given_.group_column,
                 "Test on whole groups of this column; or none")
      ->type_name("C");
  add_value(app, "--missing", "X,...", "Cells or mask values that mean missing; or none (NA, ?...)",
            [this](const std::string& text) {
              given_.missing = text == "none" ? std::vector<std::string>{} : parse_columns(text);
            });
  app.add_option("--thousands", given_.thousands, "The thousands separator, or none")
      ->type_name("CHAR");
  const auto pattern = [&](const char* name, std::string& target, const char* help) {
    app.add_option(name, target, help)->type_name("REGEX");
  };
  pattern("--label-pattern", given_.label_pattern,
          "Its first bracket, found in a file's path, is the class");
  pattern("--group-pattern", given_.group_pattern, "The same for the group; test on whole groups");
  pattern("--test-pattern", given_.test_pattern, "Test on the files whose path it matches");
  add_integer(app, "--window", given_.window, 1, INT32_MAX,
              "Cut recordings into windows of N steps");
  add_integer(app, "--stride", given_.stride, 1, INT32_MAX,
              "Begin a window every N steps (half a window; 1 for a forecast)");
  add_integer(app, "--horizon", given_.horizon, 1, INT32_MAX,
              "Forecast the label column N steps after the window's last step");
}

LoadOptions TableFlags::applied_to(LoadOptions options) const {
  options.window = given_.window;
  options.stride = given_.stride;
  options.horizon = given_.horizon;
  options.label_columns = given_.label_columns;
  options.ignored_columns = given_.ignored_columns;
  options.category_columns = given_.category_columns;
  options.number_columns = given_.number_columns;
  options.time_column = given_.time_column;
  options.group_column = given_.group_column;
  options.missing = given_.missing;
  options.thousands = given_.thousands;
  options.label_pattern = given_.label_pattern;
  options.group_pattern = given_.group_pattern;
  options.test_pattern = given_.test_pattern;
  return options;
}

void ScalingFlags::declare(CLI::App& app) {
  add_reals(app, "--mean", given_.mean, -1e30, 1e30,
            "Subtracted from each channel, after pixels have been divided");
  add_reals(app, "--std", given_.deviation, 1e-30, 1e30, "Each channel is then divided by this");
}

Scaling ScalingFlags::for_input(Shape input) const {
  const auto for_each_channel = [&](const char* flag, std::vector<float> values, float otherwise) {
    if (values.size() > 1 && std::ssize(values) != input.channels) {
      throw UsageError(fmt::format("{} needs one number, or one for each channel of {}, got {}",
                                   flag, to_string(input), values.size()));
    }
    values.resize(input.channels, values.empty() ? otherwise : float{values[0]});
    return values;
  };
  return {for_each_channel("--mean", given_.mean, 0),
          for_each_channel("--std", given_.deviation, 1)};
}

}  // namespace tiny::command
