#include "data_flags.h"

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

void TableFlags::declare(Arguments& arguments) {
  const auto columns = [&](const char* name, std::vector<std::string>& target, const char* help) {
    arguments.add({name, "C,...", help,
                   [&target](const std::string& text) { target = parse_columns(text); }});
  };
  columns("--label-column", given_.label_columns,
          "A table's labels: a name, a number from 1, first or last");
  columns("--ignore", given_.ignored_columns, "Columns to leave out");
  columns("--categories", given_.category_columns,
          "Columns whose cells are names, such as postcodes");
  columns("--numbers", given_.number_columns, "Inputs that look like a time or an id");
  arguments.text("--time-column", "C", given_.time_column, "The latest rows are held out; or none");
  arguments.text("--group-column", "C", given_.group_column, "Whole groups are held out; or none");
  arguments.add({"--missing", "X,...", "The cells that mean missing; or none (NA, ?, null...)",
                 [this](const std::string& text) {
                   given_.missing =
                       text == "none" ? std::vector<std::string>{} : parse_columns(text);
                 }});
  arguments.text("--thousands", "CHAR", given_.thousands, "The thousands separator, or none");
}

LoadOptions TableFlags::applied_to(LoadOptions options) const {
  options.label_columns = given_.label_columns;
  options.ignored_columns = given_.ignored_columns;
  options.category_columns = given_.category_columns;
  options.number_columns = given_.number_columns;
  options.time_column = given_.time_column;
  options.group_column = given_.group_column;
  options.missing = given_.missing;
  options.thousands = given_.thousands;
  return options;
}

void ScalingFlags::declare(Arguments& arguments) {
  arguments.reals("--mean", given_.mean, -1e30, 1e30,
                  "Taken from each channel, after the pixel divisor");
  arguments.reals("--std", given_.deviation, 1e-30, 1e30, "What each channel is then divided by");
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
