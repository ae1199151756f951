#include "controllers/leaderelection/election.h"

#include <unistd.h>

#include <climits>
#include <string>
#include <utility>

#include "base/log.h"
#include "base/random.h"

namespace skiff::controllers {
namespace {

// The host and process are for people; the rest keeps two containers with the same of both apart.
std::string ElectorIdentity() {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  return fmt::format("{}_{}_{}", host, getpid(), Random().Suffix(8));
}

}  // namespace

Election::Election(client::Client& client, StartManager start_manager)
    : elector_(client, ElectorIdentity()), start_manager_(std::move(start_manager)) {}

Election::~Election() {
  stop_.Notify();
  thread_.join();
}

void Election::Campaign() {
  std::unique_ptr<Manager> manager;
  bool was_failing = false;
  do {
    const Result<> outcome = elector_.TryAcquireOrRenew();
    if (!outcome.ok() && !was_failing) log::Warning("cannot contend for the Lease: {}", outcome.error().message);
    was_failing = !outcome.ok();
    if (!manager && elector_.IsLeader()) {
      log::Info("leading");
      manager = start_manager_(elector_.fenced_client());
    } else if (manager && !elector_.IsLeader()) {
      log::Warning("lost the Lease {}/{}; standing by", kLeaseNamespace, kLeaseName);
      manager.reset();
    }
  } while (!stop_.Wait(After(kRetryPeriod)));

  manager.reset();
  if (const Result<> freed = elector_.Release(); !freed.ok())
    log::Info("cannot free the Lease: {}", freed.error().message);
}

}  // namespace skiff::controllers
