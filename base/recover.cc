#include "base/recover.h"

#include <exception>
#include <new>

#include "base/log.h"

namespace skiff {

Error ErrorOfCurrentException() {
  Error error;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    error = {Reason::kServiceUnavailable, "out of memory"};
  } catch (const std::exception& exception) {
    error = Fail(Reason::kInternalError, "Internal error occurred: {}", exception.what());
  } catch (...) {
    error = {Reason::kInternalError, "Internal error occurred"};
  }
  log::Write(log::Level::kError, "recovered from an exception: " + error.message);
  return error;
}

}  // namespace skiff
