#pragma once

#include <string>
#include <utility>
#include <vector>

#include "api/codec.h"
#include "client/client.h"

// The API on messages of built-in kinds:
//
//   client::Typed<apps::v1::Deployment> deployments(client, "default");
//   Result<apps::v1::Deployment> web = deployments.Get("web");
namespace skiff::client {

template <typename T>
class Typed {
 public:
  Typed(Client& client, std::string namespace_name) : client_(client), namespace_name_(std::move(namespace_name)) {}

  Result<T> Get(std::string name) const { return Send(About(Verb::kGet, std::move(name))); }

  Result<std::vector<T>> List(std::string label_selector = "") const {
    Request request = About(Verb::kList);
    request.list.label_selector = std::move(label_selector);
    const Response response = SKIFF_TRY(client_.Do(std::move(request)));
    std::vector<T> items(response.items.size());
    for (size_t i = 0; i < items.size(); ++i) api::Decode(*response.items[i], items[i]);
    return items;
  }

  Result<T> Create(const T& object) const { return Send(Carrying(Verb::kCreate, "", "", object)); }
  Result<T> Update(const T& object) const {
    return Send(Carrying(Verb::kUpdate, object.metadata().name(), "", object));
  }
  Result<T> UpdateStatus(const T& object) const {
    return Send(Carrying(Verb::kUpdate, object.metadata().name(), "status", object));
  }

  Result<T> Patch(std::string name, std::string patch, BodyFormat format = BodyFormat::kStrategicPatch) const {
    Request request = About(Verb::kPatch, std::move(name));
    request.format = format;
    request.body = std::move(patch);
    return Send(std::move(request));
  }

  Result<> Scale(std::string name, int replicas) const {
    Request request = About(Verb::kPatch, std::move(name), "scale");
    request.format = BodyFormat::kMergePatch;
    request.body = fmt::format(R"({{"spec":{{"replicas":{}}}}})", replicas);
    SKIFF_TRY(client_.Do(std::move(request)));
    return {};
  }

  Result<> Delete(std::string name) const {
    SKIFF_TRY(client_.Do(About(Verb::kDelete, std::move(name))));
    return {};
  }

  // Requests to fill in further, for what the calls above leave out.
  Request About(Verb verb, std::string name = "", std::string subresource = "") const {
    const api::Resource& resource = api::ResourceOf<T>();
    return {verb, resource.id, resource.namespaced ? namespace_name_ : "", std::move(name), std::move(subresource)};
  }

  Request Carrying(Verb verb, std::string name, std::string subresource, const api::Message& body) const {
    Request request = About(verb, std::move(name), std::move(subresource));
    request.body = body.SerializeAsString();
    return request;
  }

  // For a request that is answered with a T.
  Result<T> Send(Request request) const {
    const Response response = SKIFF_TRY(client_.Do(std::move(request)));
    return api::Decode<T>(*response.object);
  }

 private:
  Client& client_;
  std::string namespace_name_;
};

}  // namespace skiff::client
