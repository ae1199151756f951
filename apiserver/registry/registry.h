#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "apiserver/observe/faults.h"
#include "apiserver/observe/request_counts.h"
#include "apiserver/registry/admission.h"
#include "apiserver/registry/catalog.h"
#include "apiserver/registry/strategy.h"
#include "apiserver/request/access.h"
#include "apiserver/request/call.h"
#include "base/random.h"
#include "client/client.h"
#include "storage/store.h"

namespace skiff::client {
class NodeAgent;
}

namespace skiff::apiserver {

class Activity;
class Interceptor;
class RequestLog;

// Serves a subresource with rules of its own, or a resource that stores nothing. The call is authorized.
using Handler = std::function<Result<client::Response>(Call& call, const Kind& kind)>;

// The API, behind every front. A write goes one way: decode, default, admit, validate, store. Thread-safe once set up.
// The methods that carry out a request are defined with the verbs, in verbs/dispatch.cc.
class Registry {
 public:
  struct Options {
    bool fixes = true;
    client::NodeAgent* node_agent = nullptr;  // Null where pods are simulated.
    bool shared_store = false;                // Other servers write to it too, so a lock here holds up only this one.
  };

  // The store must have been opened with api::WithResourceVersion as its stamp.
  Registry(storage::Store& store, const Clock& clock, Random& random, Options options);

  // Set-up, before the first call.
  void AddAdmission(AdmissionPluginPtr plugin);
  // `route` is a qualified resource and perhaps a subresource: "deployments.apps/rollback", "pods.metrics.k8s.io".
  void AddHandler(std::string route, Handler handler);
  void SetAuthorizer(std::shared_ptr<Authorizer> authorizer);
  // At any time. It must outlive every call and watch.
  void SetInterceptor(Interceptor* interceptor) { interceptor_ = interceptor; }

  // For the fronts: these authorize the call, and are where faults are injected.
  Result<client::Response> Serve(Call& call);
  Result<std::unique_ptr<client::Watch>> ServeWatch(Call& call);
  Result<std::unique_ptr<client::LogStream>> ServeLog(Call& call, const client::LogOptions& options);
  // Takes on any impersonated identity, and then checks the request, or else a verb on a path.
  Result<> Authorize(Call& call);
  Result<> Authorize(Call& call, std::string_view verb, std::string_view path);
  // Waits, once in a call, until whatever is computed from objects reflects the writes of every server.
  Result<> CatchUp(Call& call);
  // Whether the call's user could use this verb on what the call is about.
  Result<> Permits(const Call& call, client::Verb verb) const;
  // Notes in the request log a call that a front answers by itself. Does nothing if it is there already.
  void Log(Call& call, int code);

  // For handlers and admission: Serve without authorization or faults.
  Result<client::Response> Perform(Call& call);
  // Reads the object that the call names, lets `edit` alter it, and writes it as an update, all again on conflict.
  Result<client::Response> Edit(Call& call, const Kind& kind, const std::function<Result<>(api::Message&)>& edit);
  // The canonical bytes of the call's body, with field validation applied.
  Result<std::string> DecodeBody(Call& call, const api::Type& type) const;

  // Stored objects, without authorization. Null if there is none; an empty namespace lists all.
  Bytes Read(const api::Resource& resource, std::string_view namespace_name, std::string_view name) const;
  std::vector<Bytes> ReadAll(const api::Resource& resource, std::string_view namespace_name = "") const;

  storage::Store& store() const { return store_; }
  const Clock& clock() const { return clock_; }
  Random& random() const { return random_; }
  const Options& options() const { return options_; }
  Catalog& catalog() { return catalog_; }
  Faults& faults() { return faults_; }
  Activity& activity() { return *activity_; }
  const RequestLog& request_log() const { return *request_log_; }
  const RequestCounts& counts() const { return counts_; }
  const std::vector<AdmissionPluginPtr>& admissions() const { return admissions_; }

 private:
  Result<> TakeOnIdentity(Call& call) const;
  Result<client::Response> PerformDespiteFaults(Call& call);
  Result<std::unique_ptr<client::Watch>> WatchDespiteFaults(Call& call);
  Result<std::unique_ptr<client::Watch>> Watch(Call& call);
  Result<KindPtr> Resolve(Call& call);

  storage::Store& store_;
  const Clock& clock_;
  Random& random_;
  const Options options_;
  Catalog catalog_;
  Faults faults_;
  RequestCounts counts_;
  std::shared_ptr<Activity> activity_;
  std::shared_ptr<RequestLog> request_log_;
  std::atomic<Interceptor*> interceptor_ = nullptr;
  std::vector<AdmissionPluginPtr> admissions_;
  std::map<std::string, Handler, std::less<>> handlers_;
  std::shared_ptr<Authorizer> authorizer_;
};

// Whether the request names an object, rather than a collection.
bool IsAboutOneObject(const client::Request& request);

}  // namespace skiff::apiserver
