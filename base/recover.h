#pragma once

#include <type_traits>

#include "base/result.h"

namespace skiff {

// For a catch block. Logs the exception, and gives what to answer: kServiceUnavailable if memory ran out, and else
// kInternalError.
Error ErrorOfCurrentException();

// The Result of `work`, or the error of what it throws. An exception that leaves a fiber ends the process, so each
// request runs inside this.
template <typename Work>
std::invoke_result_t<Work> Recovering(const Work& work) {
  try {
    return work();
  } catch (...) {
    return ErrorOfCurrentException();
  }
}

}  // namespace skiff
