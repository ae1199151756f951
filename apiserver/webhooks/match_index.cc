#include "apiserver/webhooks/match_index.h"

#include <utility>

#include "apiserver/webhooks/rules.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

constexpr char kResourceTerm[] = "resource ";
constexpr char kGroupTerm[] = "group ";
constexpr char kNamespaceLabelTerm[] = "namespace ";
constexpr char kObjectLabelTerm[] = "object ";

void AddMatchTerms(std::vector<std::string>& to, const char* prefix, const std::vector<std::string>& terms) {
  for (const std::string& term : terms) to.push_back(prefix + term);
}

// A rule goes by the names of its resources, or by its groups if it takes all of theirs.
std::vector<std::string> TermsOfRules(std::span<const admissionregistration::v1::RuleWithOperations> rules) {
  std::vector<std::string> terms;
  for (const admissionregistration::v1::RuleWithOperations& rule : rules) {
    bool takes_all = false;
    for (const std::string& pattern : rule.rule().resources()) {
      const std::string resource(Cut(pattern, '/').first);
      takes_all |= resource == "*";
      terms.push_back(kResourceTerm + resource);
    }
    if (takes_all) AddMatchTerms(terms, kGroupTerm, {rule.rule().api_groups().begin(), rule.rule().api_groups().end()});
  }
  std::erase(terms, kResourceTerm + std::string("*"));
  return terms;
}

}  // namespace

std::vector<std::vector<std::string>> TermsToMatch(std::span<const admissionregistration::v1::RuleWithOperations> rules,
                                                   const api::LabelSelector& namespace_selector,
                                                   const api::LabelSelector& object_selector) {
  std::vector<std::vector<std::string>> lists;
  if (!rules.empty()) lists.push_back(TermsOfRules(rules));
  for (const auto& terms : namespace_selector.RequiredTerms())
    AddMatchTerms(lists.emplace_back(), kNamespaceLabelTerm, terms);
  for (const auto& terms : object_selector.RequiredTerms())
    AddMatchTerms(lists.emplace_back(), kObjectLabelTerm, terms);
  return lists;
}

ChangeTerms::ChangeTerms(const Change& change, bool mutating) {
  AddMatchTerms(terms, kResourceTerm, {change.resource.id.name});
  AddMatchTerms(terms, kGroupTerm, {"*", change.resource.id.group});
  for (const KindPtr& equivalent : change.registry.catalog().Serving(change.resource.stored_as)) {
    AddMatchTerms(terms, kResourceTerm, {equivalent->resource.id.name});
    AddMatchTerms(terms, kGroupTerm, {equivalent->resource.id.group});
  }

  const bool is_namespace = TraitsOf(change).is_namespace;
  for (const api::Message* object : {static_cast<const api::Message*>(change.object), change.old}) {
    if (object == nullptr) continue;
    const std::vector<std::string> labels = api::LabelTerms(api::MetadataOf(*object).labels());
    AddMatchTerms(terms, kObjectLabelTerm, labels);
    if (is_namespace) AddMatchTerms(terms, kNamespaceLabelTerm, labels);
  }

  if (change.resource.namespaced) {
    const Bytes home =
        change.registry.Read(api::ResourceOf<core::v1::Namespace>(), "", change.call.request.namespace_name);
    if (home) AddMatchTerms(terms, kNamespaceLabelTerm, api::LabelTerms(api::MetaView(*home)));
  } else if (!is_namespace || mutating) {
    prefixes.emplace_back(kNamespaceLabelTerm);
  }
}

}  // namespace skiff::apiserver
