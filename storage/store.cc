#include "storage/store.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "storage/backend.h"
#include "storage/replica.h"

namespace skiff::storage {
namespace {

template <typename Writer>
Result<> WriteOneByOne(Writer& writer, const RewritePlan& plan) {
  for (Mutation& mutation : plan()) SKIFF_TRY(writer.Write(std::move(mutation)));
  return {};
}

// Writes go to the backend, and everything else to the replica that it feeds.
class ReplicatedStore final : public Store {
 public:
  ReplicatedStore(std::unique_ptr<Backend> backend, StoreOptions options)
      : written_at_(options.written_at), replica_(std::move(options)), backend_(std::move(backend)) {}

  Result<> Start() {
    SKIFF_TRY(backend_->Start(replica_));
    StoredClock& clock = replica_.clock();
    if (!clock.found() && written_at_) {
      const Page all = SKIFF_TRY(replica_.List({}));
      ClockMark latest;
      for (const RecordPtr& record : all.records) latest.reached = std::max(latest.reached, written_at_(record->value));
      clock.Follow(latest);
    }
    clock.Follow(clock.Resumed(clock.Mark()));
    return {};
  }

  Result<Event> Write(Mutation mutation) override {
    if (mutation.key.empty()) return Fail(Reason::kBadRequest, "a key must not be empty");
    if (!mutation.value && mutation.expected == 0) {
      return Fail(Reason::kBadRequest, "removing {} takes its current revision", Printable(mutation.key));
    }
    return backend_->Write(std::move(mutation));
  }
  Result<> Rewrite(const RewritePlan& plan, ClockMark clock) override {
    return backend_->Rewrite(plan, replica_.clock().Resumed(clock));
  }
  Result<> SaveClock() override { return backend_->SaveClock(); }
  Result<> CatchUp() override { return backend_->CatchUp(); }
  Result<> Health() const override { return backend_->Health(); }

  Revision revision() const override { return replica_.revision(); }
  Revision oldest_revision() const override { return replica_.oldest_revision(); }
  Revision rewritten_at() const override { return replica_.rewritten_at(); }
  ClockMark clock_mark() override { return replica_.clock().Mark(); }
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
  const decltype(StoreOptions::written_at) written_at_;
  Replica replica_;
  const std::unique_ptr<Backend> backend_;
};

}  // namespace

Result<std::unique_ptr<Store>> Store::Open(std::unique_ptr<Backend> backend, StoreOptions options) {
  auto store = std::make_unique<ReplicatedStore>(std::move(backend), std::move(options));
  SKIFF_TRY(store->Start());
  return store;
}

Result<> Store::Rewrite(const RewritePlan& plan, ClockMark /*clock*/) { return WriteOneByOne(*this, plan); }

Result<> Backend::Rewrite(const RewritePlan& plan, ClockMark /*clock*/) { return WriteOneByOne(*this, plan); }

}  // namespace skiff::storage
