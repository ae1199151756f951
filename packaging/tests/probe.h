#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

// What the lines of a declarations.txt mean. Each fails to compile unless a program can still use the name that way.
namespace probe {

template <typename Call, typename Signature>
inline constexpr bool kCallable = false;
template <typename Call, typename Result, typename... Parameters>
inline constexpr bool kCallable<Call, Result(Parameters...)> = std::is_invocable_r_v<Result, Call, Parameters...>;

template <typename Signature>
inline constexpr bool kConstructible = false;
template <typename Class, typename... Parameters>
inline constexpr bool kConstructible<Class(Parameters...)> = std::is_constructible_v<Class, Parameters...>;

// Unlike std::declval, serves for a type that cannot be moved.
template <typename T>
T Make();
template <typename Class, typename... Fields>
inline constexpr bool kListable = requires { Class{Make<Fields>()...}; };

}  // namespace probe

#define PROBE_JOIN(a, b) a##b
#define PROBE_NAME(line) PROBE_JOIN(Probe, line)
#define PROBE_CALL(callee, ...)                                                                      \
  using PROBE_NAME(__LINE__) =                                                                       \
      decltype([](auto&&... given) -> decltype(callee(std::forward<decltype(given)>(given)...)) {}); \
  static_assert(::probe::kCallable<PROBE_NAME(__LINE__), __VA_ARGS__>);

#define TYPE(name) using PROBE_NAME(__LINE__) = name;
#define VALUE(name) using PROBE_NAME(__LINE__) = decltype(name);
#define TEMPLATE(name)             \
  namespace PROBE_NAME(__LINE__) { \
  using ::name;                    \
  }
#define BASE(name, ...) static_assert(std::is_base_of_v<__VA_ARGS__, name>);
#define FIELD(name, ...) static_assert(std::is_same_v<decltype(name), __VA_ARGS__>);
// The types of a struct's first members, which a braced list gives by position.
#define ORDER(...) static_assert(::probe::kListable<__VA_ARGS__>);
#define CONSTRUCTOR(...) static_assert(::probe::kConstructible<__VA_ARGS__>);
#define FUNCTION(name, ...) PROBE_CALL(name, __VA_ARGS__)
#define METHOD(object, name, ...) PROBE_CALL(std::declval<object>().name, __VA_ARGS__)
#define SUBCLASS(name, ...)            \
  struct PROBE_NAME(__LINE__) : name { \
    __VA_ARGS__                        \
  };                                   \
  static_assert(!std::is_abstract_v<PROBE_NAME(__LINE__)>);
