#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include <fmt/ranges.h>

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/bootstrap.h"
#include "apiserver/request/identities.h"
#include "apiserver/setup.h"
#include "storage/memory.h"

namespace skiff::apiserver {

// A whole registry in memory, spoken to in YAML. A path is "API_VERSION RESOURCE [NAME [SUBRESOURCE]]".
class ServedKinds : public ::testing::Test {
 protected:
  explicit ServedKinds(const std::string& service_range = "10.96.0.0/16",
                       const std::vector<std::string>& disabled_plugins = {})
      : store_(storage::Store::Open(storage::MemoryBackend(), {.stamp = api::WithResourceVersion}).value()),
        registry_(*store_, clock_, random_, {}),
        authenticator_(apiserver::SetUp(registry_, {"admin-token", "signing-key", service_range, disabled_plugins})) {
    Bootstrap(registry_, service_range).value();
  }

  Result<api::Json> Send(client::Verb verb, std::string_view path, std::string body = "") {
    std::vector<std::string_view> words = Split(path, ' ');
    words.resize(4);
    const auto [first, second] = Cut(words[0], '/');
    const api::ResourceId id{std::string(second.empty() ? "" : first), std::string(second.empty() ? first : second),
                             std::string(words[1])};
    Call call{user_, {verb, id, namespace_, std::string(words[2]), std::string(words[3])}, "test"};
    call.request.format = verb == client::Verb::kPatch ? client::BodyFormat::kMergePatch : client::BodyFormat::kYaml;
    call.request.body = std::move(body);
    call.request.dry_run = dry_run_;
    const client::Response response = SKIFF_TRY(registry_.Serve(call));
    warnings_ = response.warnings;
    return response.object ? api::ToJson(response.type, *response.object) : api::Json();
  }

  Result<api::Json> Get(std::string_view path) { return Send(client::Verb::kGet, path); }
  Result<api::Json> Create(std::string_view path, std::string body) {
    return Send(client::Verb::kCreate, path, std::move(body));
  }
  Result<api::Json> Update(std::string_view path, std::string body) {
    return Send(client::Verb::kUpdate, path, std::move(body));
  }
  Result<api::Json> Patch(std::string_view path, std::string json) {
    return Send(client::Verb::kPatch, path, std::move(json));
  }
  Result<api::Json> Delete(std::string_view path) { return Send(client::Verb::kDelete, path); }

  // "ok"; the causes of an Invalid, as FIELD=REASON; or else the reason.
  static std::string Verdict(const Result<api::Json>& answer) {
    if (answer.ok()) return "ok";
    if (!answer.Is(Reason::kInvalid)) return std::string(ReasonName(answer.error().reason));
    std::set<std::string> causes;
    for (const Cause& cause : answer.error().details.causes) {
      causes.insert(cause.field + '=' + cause.reason.substr(std::string_view("FieldValue").size()));
    }
    return fmt::to_string(fmt::join(causes, " "));
  }

  // As JSON with sorted keys; or the error's message.
  static std::string At(const Result<api::Json>& answer, std::string_view path) {
    if (!answer.ok()) return answer.error().message;
    const api::Json* value = api::Find(*answer, path);
    return value == nullptr ? "absent" : api::SortedJsonText(*value);
  }

  Clock clock_{Time(std::chrono::seconds(1'900'000'000))};
  Random random_{1};
  const std::unique_ptr<storage::Store> store_;
  Registry registry_;
  const std::shared_ptr<Authenticator> authenticator_;

  client::Identity user_ = ApiServerIdentity();
  std::string namespace_ = "default";
  bool dry_run_ = false;
  std::vector<std::string> warnings_;  // Of the last request that succeeded.
};

}  // namespace skiff::apiserver
