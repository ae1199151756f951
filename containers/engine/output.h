#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "net/stream.h"

namespace skiff::containers {

// Takes apart an engine's framing of standard output and standard error, however it is cut into pieces.
class OutputDecoder {
 public:
  struct Piece {
    bool error = false;  // Whether it was written to standard error.
    std::string_view bytes;
  };

  // A terminal's output has no framing.
  explicit OutputDecoder(bool tty) : tty_(tty) {}

  // Takes the next piece off the front of `input`. It is empty if only framing was there.
  Piece Take(std::string_view& input);
  // Both kinds of output in `input`.
  std::string TakeAll(std::string_view input);
  // For when the input has ended: an error if that was within a frame, or if the engine reported one of its own.
  Result<> Finish() const;

 private:
  const bool tty_;
  std::string header_;
  size_t remaining_ = 0;
  bool error_ = false;
  bool from_engine_ = false;
  std::string engine_error_;
};

// Reads framed output to its end, and returns at most the first `max_bytes`.
Result<std::string> CollectOutput(net::Stream& stream, size_t max_bytes, Deadline deadline);

}  // namespace skiff::containers
