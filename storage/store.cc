#include "storage/store.h"

#include <utility>

#include "base/text.h"
#include "storage/backend.h"
#include "storage/replica.h"

namespace skiff::storage {
namespace {

// Writes go to the backend, and everything else to the replica that it feeds.
class ReplicatedStore final : public Store {
 public:
  ReplicatedStore(std::unique_ptr<Backend> backend, StoreOptions options)
      : replica_(std::move(options)), backend_(std::move(backend)) {}

  Result<> Start() { return backend_->Start(replica_); }

  Result<Event> Write(Mutation mutation) override {
    if (mutation.key.empty()) return Fail(Reason::kBadRequest, "a key must not be empty");
    if (!mutation.value && mutation.expected == 0) {
      return Fail(Reason::kBadRequest, "removing {} takes its current revision", Printable(mutation.key));
    }
    return backend_->Write(std::move(mutation));
  }
  Result<> CatchUp() override { return backend_->CatchUp(); }
  Result<> Health() const override { return backend_->Health(); }

  Revision revision() const override { return replica_.revision(); }
  Revision oldest_revision() const override { return replica_.oldest_revision(); }
  RecordPtr Get(std::string_view key) const override { return replica_.Get(key); }
  Result<Page> List(const Range& range) const override { return replica_.List(range); }
  std::unique_ptr<Cursor> Watch(std::string prefix, Revision after) override {
    return replica_.Watch(std::move(prefix), after);
  }
  std::unique_ptr<Cursor> WatchWhere(std::string prefix, Revision after,
                                     const std::vector<IndexQuery>& queries) override {
    return replica_.WatchWhere(std::move(prefix), after, queries);
  }
  const std::atomic<Revision>& Track(std::string prefix) override { return replica_.Track(std::move(prefix)); }

 private:
  Replica replica_;
  const std::unique_ptr<Backend> backend_;
};

}  // namespace

Result<std::unique_ptr<Store>> Store::Open(std::unique_ptr<Backend> backend, StoreOptions options) {
  auto store = std::make_unique<ReplicatedStore>(std::move(backend), std::move(options));
  SKIFF_TRY(store->Start());
  return store;
}

}  // namespace skiff::storage
