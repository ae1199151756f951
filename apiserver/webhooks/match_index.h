#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/selector/selector.h"
#include "apiserver/registry/strategy.h"
#include "base/term_index.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

// Keeps webhooks and policies in a TermIndex, so that a change is matched only against those that may concern it.
namespace skiff::apiserver {

// What a change must have to match. Without rules it may be to any resource.
std::vector<std::vector<std::string>> TermsToMatch(std::span<const admissionregistration::v1::RuleWithOperations> rules,
                                                   const api::LabelSelector& namespace_selector,
                                                   const api::LabelSelector& object_selector);

// As TermIndex::Find takes them.
struct ChangeTerms {
  // While a change to a namespace is `mutating`, any namespaceSelector may come to match.
  ChangeTerms(const Change& change, bool mutating);

  std::vector<std::string> terms;
  std::vector<std::string> prefixes;
};

template <typename Value>
std::vector<const Value*> MayMatch(const TermIndex<Value>& index, const Change& change, bool mutating = false) {
  if (index.empty()) return {};
  const ChangeTerms has(change, mutating);
  return index.Find(has.terms, has.prefixes);
}

}  // namespace skiff::apiserver
