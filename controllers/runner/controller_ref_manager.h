#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "api/selector/selector_map.h"
#include "controllers/runner/controller.h"
#include "controllers/runner/label_index.h"

namespace skiff::controllers {

// Where a kind of owner adopts otherwise than a ReplicaSet does.
struct AdoptionRules {
  bool finished_pods = false;
  decltype(&SetOwners) set_owners = SetOwners;
};

// `reference` is to the owner.
Action AdoptDependent(const Object& orphan, const meta::v1::OwnerReference& reference,
                      const api::LabelSelector& selector, AdoptionRules rules = {});
Action ReleaseDependent(const Object& dependent, const meta::v1::OwnerReference& reference, std::string_view why);

// Which dependents belong to which owners, where owners choose by spec.selector: ReplicaSets and their pods,
// Deployments and their ReplicaSets. No change costs a walk through a namespace.
class ControllerRefManager {
 public:
  struct Claimed {
    std::vector<const Object*> owned;
    // Adoptions and releases. Until these are done, `owned` is not the whole truth.
    std::vector<Action> corrections;
  };

  ControllerRefManager(const Context& context, const api::Resource& owners, const api::Resource& dependents,
                       AdoptionRules rules = {});

  // Queues an owner that changed, and those that a dependent belongs to, belonged to or could be adopted by.
  void Notice(const Delta& delta);
  // `reference` is the one that an adopted dependent gets.
  Claimed Claim(const Object& owner, const meta::v1::OwnerReference& reference);
  // Looks only at these dependents, for an owner that keeps many that no longer matter to it.
  Claimed Claim(const Object& owner, const meta::v1::OwnerReference& reference, const Cache::Objects& dependents);

 private:
  // Most namespaces never have an orphan, so their owners are not indexed before one comes.
  struct Scope {
    LabelIndex orphans;
    api::SelectorMap<std::string> owners;        // Their names.
    std::set<std::string, std::less<>> offered;  // Those that may match orphans they have not looked at.
  };
  using Scopes = std::map<std::string, Scope, std::less<>>;

  bool IsAdoptable(const Object& object) const;
  void NoticeOwner(const Delta& delta);
  void NoticeDependent(const Delta& delta);
  Scopes::iterator ScopeOf(std::string_view namespace_name);
  void IndexOwner(Scope& scope, const Object& owner) const;
  void DropIfEmpty(Scopes::iterator scope);
  void QueueControllerOf(const Object& dependent);
  std::vector<Action> Adopt(const Object& owner, const api::LabelSelector& selector,
                            const meta::v1::OwnerReference& reference);
  std::string SelectorBytes(const Object& owner) const;
  Result<api::LabelSelector> SelectorOf(const Object& owner) const;

  const Cache& cache_;
  WorkQueue& queue_;
  const api::Resource& owners_;
  const api::Resource& dependents_;
  const AdoptionRules rules_;
  const google::protobuf::FieldDescriptor& selector_field_;  // Of an owner's spec.
  Scopes scopes_;                                            // By namespace.
};

}  // namespace skiff::controllers
