#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "controllers/runner/cache.h"
#include "controllers/scheduling/claims.h"

namespace skiff::controllers {

// The PersistentVolumes, arranged for finding one for a claim. A pointer holds until the next change.
class VolumeIndex {
 public:
  using Volume = core::v1::PersistentVolume;
  using Claim = core::v1::PersistentVolumeClaim;

  // Takes a change to a PersistentVolume.
  void Notice(const Delta& delta);

  // Null if there is none.
  const Volume* Find(std::string_view name) const;
  // The path of the claim that it refers to, or is assumed to. Empty if there is none.
  std::string_view ClaimOf(std::string_view name) const;
  // The names of those that refer to the claim at this path, or are assumed to.
  std::vector<std::string> VolumesOf(const std::string& claim_path) const;
  bool HasAvailable(std::string_view class_name) const { return !Available(class_name, "").empty(); }

  // One that refers to the claim, or is assumed to, and can serve it. Null if there is none.
  const Volume* FindReserved(const Claim& claim) const;
  // Of the available ones that suit the claim and are `usable`, the smallest with the fewest access modes, or null.
  const Volume* FindAvailable(const Claim& claim, const std::function<bool(const Volume&)>& usable = nullptr) const;

  // Keeps an available volume for the claim while the write that says so is under way: until the volume changes.
  void Assume(const Volume& volume, const Claim& claim);
  // Takes that back. Returns whether a volume became available.
  bool Forget(const std::string& claim_path);

 private:
  struct Entry {
    Volume volume;
    std::string claim_path;  // Assumed, if the volume has no reference.
  };
  using Rank = std::tuple<int, api::ResourceQuantity, std::string>;

  using Ranked = std::map<Rank, const Volume*>;

  static Rank RankOf(const Volume& volume);
  const Ranked& Available(std::string_view class_name, std::string_view term) const;
  void Link(const Entry& entry);
  void Unlink(const Entry& entry);
  void Reserve(Entry& entry, std::string claim_path);

  std::map<std::string, Entry, std::less<>> volumes_;
  // By class, and by each term of their labels. All have the empty term.
  std::map<std::pair<std::string, std::string>, Ranked> available_;
  std::set<std::pair<std::string, std::string>> reserved_;  // Claims' paths and volumes' names.
};

}  // namespace skiff::controllers
