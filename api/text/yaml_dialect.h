#pragma once

#include <string>
#include <string_view>

namespace skiff::api {

// Kubernetes' YAML scanner descends from an older libyaml, and differs from today's:
//
//   "a\/b"       is refused            "a\'b"        is a'b
//   [a:, b:]     has "a:" and "b:"     - !tag,[] x   has the tag "!tag,[]"
//
// So that libyaml reads them likewise, the characters in question are masked by letters and digits, which mean
// nothing to it in any context, and are put back in each scalar.
class MaskedYaml {
 public:
  explicit MaskedYaml(std::string_view text);

  // It has the same lines.
  std::string_view text() const { return masked_.empty() ? original_ : masked_; }
  std::string Unmask(std::string_view scalar) const;

 private:
  std::string_view original_;
  std::string masked_;  // Empty if there is nothing to mask.
  std::string mark_;    // It is followed by a digit that says what it stands for.
};

}  // namespace skiff::api
