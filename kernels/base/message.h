// What the library tells its user: a note, a warning, or the text of an error.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace tiny {

// An option or a function that a message mentions, by its name in C++. If the message suggests
// what to set the option to, that is in `values`.
struct Option {
  std::string name;
  std::vector<std::string> values = {};
};

// One line of text, which also knows where it mentions options. As a string, it spells the options
// as C++ does. The command and Python call `worded` to put their own spelling in those places.
// Converting it to a plain string forgets the options, so join Messages with braces, not with +.
class Message : public std::string {
 public:
  // A note tells what was decided for the user. A warning tells that the result may be wrong.
  enum class Kind { note, warning, error };
  Kind kind = Kind::note;

  Message(std::string text = {}) : std::string(std::move(text)) {}
  Message(const char* text) : std::string(text) {}
  Message(const Option& option);
  // Joins the parts, as in {"name the label with ", Option{"label_columns"}}.
  Message(std::initializer_list<Message> parts);

  std::vector<Option> options() const;
  std::string worded(const std::function<std::string(const Option&)>& spell) const;

 private:
  struct Mention {
    Option option;
    size_t begin, end;  // its place in the text
  };
  std::vector<Mention> mentions_;
};

namespace detail {

inline Message warning(Message message) {
  message.kind = Message::Kind::warning;
  return message;
}

}  // namespace detail
}  // namespace tiny
