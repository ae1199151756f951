#pragma once

#include <cstdint>
#include <string_view>

#include "api/wire.h"

namespace skiff::api::wire {

// Moves through a message whose fields are in order.
class Cursor {
 public:
  explicit Cursor(std::string_view message) : reader_(message) { Advance(); }

  // Passes over lower numbers, and says whether the next field has this one.
  bool Seek(uint32_t number) {
    while (next_.number < number) Advance();
    return next_.number == number;
  }

  // The next field of this number; one numbered 0 if there is none.
  Field Take(uint32_t number) {
    if (!Seek(number)) return {};
    const Field field = next_;
    Advance();
    return field;
  }

  // Every field of this number, tags included.
  std::string_view TakeRun(uint32_t number) {
    if (!Seek(number)) return {};
    std::string_view run = next_.whole;
    for (Advance(); next_.number == number; Advance()) run = {run.begin(), next_.whole.end()};
    return run;
  }

 private:
  void Advance() {
    if (!reader_.Next(next_)) next_.number = UINT32_MAX;
  }

  Reader reader_;
  Field next_;
};

}  // namespace skiff::api::wire
