#pragma once

#include <stdexcept>

#include "message.h"

namespace tiny {

// What the library throws for bad input. The message is one line: cause, values and remedy.
class Error : public std::runtime_error {
 public:
  explicit Error(Message message) : std::runtime_error(message), message_(std::move(message)) {
    message_.kind = Message::Kind::error;
  }

  // The text of what(), with the options that it mentions.
  const Message& message() const { return message_; }

 private:
  Message message_;
};

// A layer produced NaN or infinity while training. The message names the layer.
class Divergence : public Error {
 public:
  using Error::Error;
};

}  // namespace tiny
