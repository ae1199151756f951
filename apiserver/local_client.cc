#include "apiserver/local_client.h"

namespace skiff::apiserver {
namespace {

class InProcessClient : public client::Client {
 public:
  InProcessClient(Registry& registry, client::Identity user, std::string agent)
      : registry_(registry), user_(std::move(user)), agent_(std::move(agent)) {}

  Result<client::Response> Do(client::Request request) override {
    Call call{user_, std::move(request), agent_};
    return registry_.Serve(call);
  }

  Result<std::unique_ptr<client::Watch>> OpenWatch(client::Request request) override {
    Call call{user_, std::move(request), agent_};
    return registry_.ServeWatch(call);
  }

  Result<std::vector<api::Resource>> Discover() override { return registry_.catalog().Resources(); }

  Result<std::unique_ptr<client::LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                                     const client::LogOptions& options) override {
    Call call{user_, {.namespace_name = namespace_name, .name = pod}, agent_};
    return registry_.ServeLog(call, options);
  }

 private:
  Registry& registry_;
  const client::Identity user_;
  const std::string agent_;
};

}  // namespace

std::unique_ptr<client::Client> LocalClient(Registry& registry, client::Identity user, std::string agent) {
  return std::make_unique<InProcessClient>(registry, std::move(user), std::move(agent));
}

}  // namespace skiff::apiserver
