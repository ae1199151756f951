// Runs the operator against the cluster that KUBECONFIG names, until that goes away.

#include <chrono>
#include <iostream>
#include <set>

#include "api/object.h"
#include "client/grpc/connection.h"
#include "website.h"

namespace {

using skiff::Result;
using Key = std::pair<std::string, std::string>;

Result<> Operate(skiff::client::Client& client) {
  // One stream of every object, which starts with those that exist. A Website and its Deployment share a name.
  const auto watch = SKIFF_TRY(client.OpenWatch({skiff::client::Verb::kWatch, skiff::client::kEverything}));
  std::set<Key> due;
  while (true) {
    const skiff::Deadline retry = due.empty() ? skiff::kNever : skiff::After(std::chrono::seconds(1));
    for (const skiff::client::WatchEvent& event : SKIFF_TRY(watch->Next(retry))) {
      if (event.stored_as != website::kWebsites.Qualified() && event.stored_as != "deployments.apps") continue;
      const skiff::api::MetaView object(*event.object);
      due.emplace(object.namespace_name(), object.name());
    }
    std::erase_if(due, [&](const Key& key) {
      const Result<> outcome = website::Reconcile(client, key.first, key.second);
      if (!outcome.ok()) std::cerr << key.second << ": " << outcome.error().message << '\n';
      return outcome.ok();
    });
  }
}

Result<> Run() {
  const skiff::client::Kubeconfig config = SKIFF_TRY(skiff::client::LoadKubeconfig(""));
  const auto connection = SKIFF_TRY(skiff::client::Connect(config, "website-operator"));
  return Operate(connection->client());
}

}  // namespace

int main() {
  const Result<> outcome = Run();
  std::cerr << outcome.error().message << '\n';
  return 1;
}
