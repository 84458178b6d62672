#include "message.h"

#include "format.h"

namespace tiny {

Message::Message(const Option& option) : std::string(option.name) {
  const std::string values = detail::joined(option.values, ", ");
  if (option.values.size() == 1) append(" = " + values);
  if (option.values.size() > 1) append(" = {" + values + "}");
  mentions_.push_back({option, 0, size()});
}

Message::Message(std::initializer_list<Message> parts) {
  for (const Message& part : parts) {
    for (const Mention& mention : part.mentions_) {
      mentions_.push_back({mention.option, size() + mention.begin, size() + mention.end});
    }
    append(part);
  }
}

std::vector<Option> Message::options() const {
  std::vector<Option> options;
  options.reserve(mentions_.size());
  for (const Mention& mention : mentions_) options.push_back(mention.option);
  return options;
}

std::string Message::worded(const std::function<std::string(const Option&)>& spell) const {
  std::string text;
  size_t done = 0;
  for (const Mention& mention : mentions_) {
    text += substr(done, mention.begin - done) + spell(mention.option);
    done = mention.end;
  }
  return text + substr(done);
}

}  // namespace tiny
