// The library's messages, with Python's keywords in place of the options' names in C++.
#include "binding.h"

namespace tiny::python {
namespace {

std::string keyword_for(const Option& option) {
  // The spellings that are not simply the C++ name, an equals sign and the values.
  static const std::map<std::string, std::string> whole = {
      {"Mode::train", "mode=\"train\""},
      {"balances_classes", "class_weights=\"balanced\""},
      {"batch_size", "batch_size"},
      {"calibrate", "tiny.calibrate"},
      {"classes", "set_info(classes=...)"},
      {"epochs", "epochs"},
      {"freeze_for_learning", "tiny.freeze_for_learning"},
      {"learning_rate", "learning_rate"},
      {"model", "model=network"},
      {"room", "room"},
      {"tiny compare", "tiny.compare"},
      {"warmup_epochs", "warmup_epochs"},
  };
  if (whole.contains(option.name)) return whole.at(option.name);
  const std::string name = option.name == "category_columns" ? "categories"
                           : option.name == "number_columns" ? "numbers"
                                                             : option.name;
  const std::string values = detail::joined(option.values, ", ", "{:?}");
  return name + "=" + (option.values.size() > 1 ? "[" + values + "]" : values);
}

}  // namespace

Message Convert<Message>::from_python(nb::handle object) { return nb::str(object).c_str(); }

nb::object Convert<Message>::to_python(const Message& value) {
  // A message may quote a file's name or bytes, which need not be UTF-8.
  const std::string text = value.worded(keyword_for);
  nb::object decoded = nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
  if (value.kind == Message::Kind::error) return decoded;
  nb::object note = in_package("Note")(decoded);
  note.attr("is_warning") = value.kind == Message::Kind::warning;
  return note;
}

void say(const std::vector<Message>& notes) {
  if (!notes.empty()) with_gil([&] { in_package("_messages.say")(notes); });
}

void LongWork::update(std::string_view work, double done, double) {
  interruption_();
  if (line_.is_due()) say({fmt::format("{}: {}%", work, static_cast<int>(100 * done))});
}

void translate_error(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool diverged = dynamic_cast<const Divergence*>(&error) != nullptr;
    const nb::object made = in_package(diverged ? "Divergence" : "Error")(error.message());
    PyErr_SetObject(made.type().ptr(), made.ptr());
  }
}

}  // namespace tiny::python
