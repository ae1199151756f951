#include "controllers/scheduling/volume_index.h"

#include <utility>

#include "api/selector/selector.h"

namespace skiff::controllers {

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
  const auto of_class = available_.find(StorageClassNameOf(claim));
  if (of_class == available_.end()) return nullptr;
  const Result<api::LabelSelector> selector = api::LabelSelector::From(claim.spec().selector());
  if (!selector.ok()) return nullptr;
  for (const auto& [rank, volume] : of_class->second) {
    if (!selector->Matches(volume->metadata().labels()) || (usable && !usable(*volume))) continue;
    if (VolumeMismatch(*volume, claim).empty()) return volume;
  }
  return nullptr;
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
    available_[std::string(StorageClassNameOf(volume))].emplace(RankOf(volume), &volume);
  }
}

void VolumeIndex::Unlink(const Entry& entry) {
  reserved_.erase({entry.claim_path, entry.volume.metadata().name()});
  const auto of_class = available_.find(StorageClassNameOf(entry.volume));
  if (of_class == available_.end()) return;
  of_class->second.erase(RankOf(entry.volume));
  if (of_class->second.empty()) available_.erase(of_class);
}

void VolumeIndex::Reserve(Entry& entry, std::string claim_path) {
  Unlink(entry);
  entry.claim_path = std::move(claim_path);
  Link(entry);
}

}  // namespace skiff::controllers
