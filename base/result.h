#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/error.h"

namespace skiff {

template <typename T = void>
class Result;

// For asking a Result for the half that it lacks. Nothing in skiff catches this std::logic_error, so it ends the
// process with the message; but GoogleTest does, and fails only the test that asked.
[[noreturn]] void ThrowBadResultAccess(std::string_view message);

// Success, or an Error. `return {};` is success.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::make_shared<const Error>(std::move(error))) {}

  bool ok() const { return error_ == nullptr; }
  bool Is(Reason reason) const { return error_ && error_->reason == reason; }

  const Error& error() const {
    if (ok()) ThrowBadResultAccess("asked a success for its error");
    return *error_;
  }

  // Throws unless ok().
  void value() const {
    if (!ok()) ThrowBadResultAccess(error_->message);
  }

 private:
  std::shared_ptr<const Error> error_;
};

// A T, or the Error that explains why there is none. Asking for the one that is not there throws.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Error> &&
             !std::is_same_v<std::remove_cvref_t<U>, Result>)
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}
  Result(Error error) : outcome_(std::move(error)) {}

  bool ok() const { return outcome_.ok(); }
  bool Is(Reason reason) const { return outcome_.Is(reason); }
  const Error& error() const { return outcome_.error(); }

  T& value() & { return outcome_.value(), *value_; }
  const T& value() const& { return outcome_.value(), *value_; }
  T value() && { return outcome_.value(), std::move(*value_); }
  T value_or(T fallback) const& { return ok() ? *value_ : std::move(fallback); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  Result<> outcome_;
  std::optional<T> value_;
};

}  // namespace skiff

// The value of a Result; or else returns its error from the enclosing function. Keep it out of braced
// initializers, whose finished members g++ 12 does not destroy on that return.
#define SKIFF_TRY(...)                                       \
  __extension__({                                            \
    auto skiff_outcome_ = (__VA_ARGS__);                     \
    if (!skiff_outcome_.ok()) return skiff_outcome_.error(); \
    std::move(skiff_outcome_).value();                       \
  })
