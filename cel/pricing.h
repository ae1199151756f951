#pragma once

namespace skiff::cel {

struct Overload;

// How Kubernetes' price of a call depends on the sizes of its operands, of which a method's receiver is the first.
enum class Pricing {
  kUnit,
  kOnePass,    // Over the first.
  kTwoPasses,  // Likewise.
  kAffix,
  kConcatenation,
  kComparison,
  kSearch,
  kRegex,
  kMembership,
  kTraversal,  // Of a list's items, or a string.
  kJoin,
  kSets,
  kSetsBothWays,
  kFormatValidation,
  kContainsIp,
  kContainsCidr,
  kSelector,
  kAccessCheck,
};

Pricing PricingOf(const Overload& overload);

}  // namespace skiff::cel
