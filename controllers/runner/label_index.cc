#include "controllers/runner/label_index.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace skiff::controllers {

void LabelIndex::Add(const Object& object) {
  all_.insert(&object);
  for (const api::TermsOf which : {api::TermsOf::kLabels, api::TermsOf::kKeys}) {
    std::optional<ByTerm>& index = by_term_[static_cast<size_t>(which)];
    if (!index) continue;
    for (std::string& term : api::LabelTerms(object.meta(), which)) (*index)[std::move(term)].insert(&object);
  }
}

void LabelIndex::Remove(const Object& object) {
  all_.erase(&object);
  for (const api::TermsOf which : {api::TermsOf::kLabels, api::TermsOf::kKeys}) {
    std::optional<ByTerm>& index = by_term_[static_cast<size_t>(which)];
    if (!index) continue;
    for (const std::string& term : api::LabelTerms(object.meta(), which)) {
      Cache::Objects& sharers = (*index)[term];
      sharers.erase(&object);
      if (sharers.empty()) index->erase(term);
    }
  }
}

std::vector<const Object*> LabelIndex::Select(const api::LabelSelector& selector) const {
  std::vector<const Object*> objects = CandidatesFor(selector);
  std::optional<uint64_t> matching_labels;  // Neighbours mostly have the same, so this spares nearly every match.
  std::erase_if(objects, [&](const Object* object) {
    if (object->labels != matching_labels && !selector.Matches(object->meta())) return true;
    matching_labels = object->labels;
    return false;
  });
  return objects;
}

std::vector<const Object*> LabelIndex::CandidatesFor(const api::LabelSelector& selector) const {
  constexpr size_t kFewestWorthIndexing = 16;
  if (all_.size() < kFewestWorthIndexing) return {all_.begin(), all_.end()};
  const std::vector<std::vector<std::string>> required = selector.RequiredTerms();
  if (required.empty()) return {all_.begin(), all_.end()};
  const auto rarest = std::ranges::min_element(required, {}, [this](const std::vector<std::string>& terms) {
    size_t count = 0;
    for (const std::string& term : terms) count += WithTerm(term).size();
    return count;
  });
  std::vector<const Object*> candidates;
  for (const std::string& term : *rarest) {
    const Cache::Objects& sharers = WithTerm(term);
    candidates.insert(candidates.end(), sharers.begin(), sharers.end());
  }
  if (rarest->size() > 1) std::ranges::sort(candidates, Cache::ByName());
  return candidates;
}

const Cache::Objects& LabelIndex::WithTerm(const std::string& term) const {
  static const Cache::Objects none;
  const api::TermsOf which = Contains(term, '=') ? api::TermsOf::kLabels : api::TermsOf::kKeys;
  std::optional<ByTerm>& index = by_term_[static_cast<size_t>(which)];
  if (!index) {
    index.emplace();
    for (const Object* object : all_) {
      for (std::string& each : api::LabelTerms(object->meta(), which)) (*index)[std::move(each)].insert(object);
    }
  }
  const auto found = index->find(term);
  return found == index->end() ? none : found->second;
}

}  // namespace skiff::controllers
