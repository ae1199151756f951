#include "storage/memory.h"

#include <mutex>
#include <utility>
#include <vector>

#include "storage/replica.h"

namespace skiff::storage {
namespace {

class Memory final : public Backend {
 public:
  Result<> Start(Replica& replica) override {
    replica_ = &replica;
    replica.Reset({}, kFirstRevision);
    return {};
  }

  Result<Event> Write(Mutation mutation) override {
    const std::lock_guard lock(mutex_);
    SKIFF_TRY(replica_->Check(mutation));
    const Revision revision = replica_->revision() + 1;
    std::vector<Commit> commits;
    commits.push_back({revision, std::move(mutation.key), std::move(mutation.value), std::move(mutation.audit)});
    return std::move(replica_->Publish(std::move(commits)).front());
  }

  Result<> Rewrite(const RewritePlan& plan, ClockMark clock) override {
    const std::lock_guard lock(mutex_);
    replica_->clock().Follow(clock);
    replica_->PublishRewrite(CommitsAfter(replica_->revision(), plan()));
    return {};
  }

 private:
  std::mutex mutex_;
  Replica* replica_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> MemoryBackend() { return std::make_unique<Memory>(); }

}  // namespace skiff::storage
