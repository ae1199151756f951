#include "controllers/scheduling/volume_index.h"

#include <algorithm>
#include <utility>

#include "api/selector/selector.h"

namespace skiff::controllers {
namespace {

std::vector<std::pair<std::string, std::string>> ClassAndTermsOf(const core::v1::PersistentVolume& volume) {
  std::vector<std::pair<std::string, std::string>> keys = {{std::string(StorageClassNameOf(volume)), ""}};
  for (std::string& term : api::LabelTerms(volume.metadata().labels()))
    keys.emplace_back(StorageClassNameOf(volume), std::move(term));
  return keys;
}

}  // namespace

void VolumeIndex::Notice(const Delta& delta) {
  if (const auto found = volumes_.find(delta.object().name); found != volumes_.end()) {
    Unlink(found->second);
    volumes_.erase(found);
  }
  if (delta.after == nullptr) return;
  Entry& entry = volumes_[std::string(delta.after->name)];
  entry.volume = delta.after->Decode<Volume>();
  entry.claim_path = ClaimPathOf(entry.volume);
  Link(entry);
}

const VolumeIndex::Volume* VolumeIndex::Find(std::string_view name) const {
  const auto found = volumes_.find(name);
  return found == volumes_.end() ? nullptr : &found->second.volume;
}

std::string_view VolumeIndex::ClaimOf(std::string_view name) const {
  const auto found = volumes_.find(name);
  return found == volumes_.end() ? std::string_view() : found->second.claim_path;
}

std::vector<std::string> VolumeIndex::VolumesOf(const std::string& claim_path) const {
  std::vector<std::string> names;
  for (auto at = reserved_.lower_bound({claim_path, ""}); at != reserved_.end() && at->first == claim_path; ++at) {
    names.push_back(at->second);
  }
  return names;
}

const VolumeIndex::Volume* VolumeIndex::FindReserved(const Claim& claim) const {
  for (const std::string& name : VolumesOf(PathOf(claim.metadata().namespace_(), claim.metadata().name()))) {
    const Volume* volume = Find(name);
    const bool assumed = !volume->spec().has_claim_ref();
    if ((assumed || RefersToClaim(*volume, claim)) && VolumeMismatch(*volume, claim).empty()) return volume;
  }
  return nullptr;
}

const VolumeIndex::Volume* VolumeIndex::FindAvailable(const Claim& claim,
                                                      const std::function<bool(const Volume&)>& usable) const {
  const std::string_view class_name = StorageClassNameOf(claim);
  const Result<api::LabelSelector> selector = api::LabelSelector::From(claim.spec().selector());
  if (!selector.ok()) return nullptr;
  std::vector<std::vector<std::string>> required = selector->RequiredTerms();
  required.push_back({""});
  const auto rarest = std::ranges::min_element(required, {}, [&](const std::vector<std::string>& terms) {
    size_t count = 0;
    for (const std::string& term : terms) count += Available(class_name, term).size();
    return count;
  });

  const api::ResourceQuantity wanted = StorageOf(claim.spec().resources().requests());
  const Ranked::value_type* best = nullptr;
  for (const std::string& term : *rarest) {
    const Ranked& ranked = Available(class_name, term);
    for (auto at = ranked.begin(); at != ranked.end() && (best == nullptr || at->first < best->first);) {
      const Volume& volume = *at->second;
      if (std::get<1>(at->first) < wanted) {
        at = ranked.lower_bound({std::get<0>(at->first), wanted, ""});
      } else if (selector->Matches(volume.metadata().labels()) && (!usable || usable(volume)) &&
                 VolumeMismatch(volume, claim).empty()) {
        best = &*at;
      } else {
        ++at;
      }
    }
  }
  return best != nullptr ? best->second : nullptr;
}

const VolumeIndex::Ranked& VolumeIndex::Available(std::string_view class_name, std::string_view term) const {
  static const Ranked none;
  const auto found = available_.find({std::string(class_name), std::string(term)});
  return found == available_.end() ? none : found->second;
}

void VolumeIndex::Assume(const Volume& volume, const Claim& claim) {
  Entry& entry = volumes_.at(volume.metadata().name());
  if (entry.claim_path.empty()) Reserve(entry, PathOf(claim.metadata().namespace_(), claim.metadata().name()));
}

bool VolumeIndex::Forget(const std::string& claim_path) {
  bool freed = false;
  for (const std::string& name : VolumesOf(claim_path)) {
    Entry& entry = volumes_.at(name);
    if (entry.volume.spec().has_claim_ref()) continue;
    Reserve(entry, "");
    freed = true;
  }
  return freed;
}

VolumeIndex::Rank VolumeIndex::RankOf(const Volume& volume) {
  return {volume.spec().access_modes_size(), StorageOf(volume.spec().capacity()), volume.metadata().name()};
}

void VolumeIndex::Link(const Entry& entry) {
  const Volume& volume = entry.volume;
  if (!entry.claim_path.empty()) {
    reserved_.emplace(entry.claim_path, volume.metadata().name());
  } else if (volume.status().phase() == "Available") {
    for (const auto& key : ClassAndTermsOf(volume)) available_[key].emplace(RankOf(volume), &volume);
  }
}

void VolumeIndex::Unlink(const Entry& entry) {
  reserved_.erase({entry.claim_path, entry.volume.metadata().name()});
  for (const auto& key : ClassAndTermsOf(entry.volume)) {
    const auto ranked = available_.find(key);
    if (ranked == available_.end()) continue;
    ranked->second.erase(RankOf(entry.volume));
    if (ranked->second.empty()) available_.erase(ranked);
  }
}

void VolumeIndex::Reserve(Entry& entry, std::string claim_path) {
  Unlink(entry);
  entry.claim_path = std::move(claim_path);
  Link(entry);
}

}  // namespace skiff::controllers
