#include "client/grpc/connection.h"

#include <atomic>
#include <utility>

#include "client/grpc/channel.h"
#include "client/grpc/messages.h"
#include "proto/rpc/controls.pb.h"

namespace skiff::client {
namespace {

using StreamOutcome = rpc::Stream::Outcome;

class RemoteWatch final : public Watch {
 public:
  explicit RemoteWatch(std::unique_ptr<rpc::Stream> stream) : stream_(std::move(stream)) {}

  Result<std::vector<WatchEvent>> Next(Deadline deadline) override {
    v1::ObjectEvents batch;
    if (SKIFF_TRY(stream_->Read(batch, deadline)) == StreamOutcome::kEnd) {
      return Fail(Reason::kServiceUnavailable, "the server ended the watch");
    }
    std::vector<WatchEvent> events;
    events.reserve(batch.events_size());
    for (v1::ObjectEvent& event : *batch.mutable_events()) events.push_back(rpc::FromMessage(std::move(event)));
    return events;
  }

  void Cancel() override { stream_->Cancel(); }

 private:
  const std::unique_ptr<rpc::Stream> stream_;
};

class RemoteLog final : public LogStream {
 public:
  explicit RemoteLog(std::unique_ptr<rpc::Stream> stream) : stream_(std::move(stream)) {}

  Result<std::string> Read() override {
    v1::LogChunk chunk;
    const Result<StreamOutcome> outcome = stream_->Read(chunk, kNever);
    if (!outcome.ok() && !cancelled_) return outcome.error();
    return std::move(*chunk.mutable_data());
  }

  void Cancel() override {
    cancelled_ = true;
    stream_->Cancel();
  }

 private:
  const std::unique_ptr<rpc::Stream> stream_;
  std::atomic<bool> cancelled_ = false;
};

class RemoteClient final : public Client {
 public:
  RemoteClient(rpc::Channel& channel, const RetryPolicy& retries) : channel_(channel), retries_(retries) {}

  Result<Response> Do(Request request) override {
    if (request.verb == Verb::kWatch) return Fail(Reason::kBadRequest, "a watch is opened with OpenWatch");
    const std::string method = fmt::format("Objects/{}", rpc::MethodFor(request));
    const Identity impersonate = std::exchange(request.impersonate, {});
    const bool evicts = request.subresource == "eviction";
    const v1::ObjectRequest message = rpc::ToMessage(std::move(request));
    v1::ObjectReply reply;
    const auto call = [&] { return channel_.Call(method, message, reply, impersonate); };
    SKIFF_TRY(evicts ? call() : retries_.Run(call));
    return rpc::FromMessage(std::move(reply));
  }

  Result<std::unique_ptr<Watch>> OpenWatch(Request request) override {
    const Identity impersonate = std::exchange(request.impersonate, {});
    const v1::ObjectRequest message = rpc::ToMessage(std::move(request));
    return retries_.Run([&]() -> Result<std::unique_ptr<Watch>> {
      auto watch = std::make_unique<RemoteWatch>(channel_.Start("Objects/Watch", message, impersonate));
      SKIFF_TRY(watch->Next(kNever));  // The empty batch that says it is in place.
      return watch;
    });
  }

  Result<std::vector<api::Resource>> Discover() override {
    v1::Discovery discovery;
    SKIFF_TRY(retries_.Run([&] { return channel_.Call("Objects/Discover", v1::DiscoverRequest(), discovery, {}); }));
    std::vector<api::Resource> resources;
    for (const v1::Discovery::Resource& resource : discovery.resources())
      resources.push_back(rpc::FromMessage(resource));
    return resources;
  }

  Result<std::unique_ptr<LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                             const LogOptions& options) override {
    v1::LogRequest request = rpc::ToMessage(options);
    request.set_namespace_(namespace_name);
    request.set_name(pod);
    return retries_.Run([&]() -> Result<std::unique_ptr<LogStream>> {
      auto log = std::make_unique<RemoteLog>(channel_.Start("Objects/Log", request, {}));
      SKIFF_TRY(log->Read());  // The empty chunk that says it is open.
      return log;
    });
  }

 private:
  rpc::Channel& channel_;
  const RetryPolicy& retries_;
};

class RemoteControls final : public Controls {
 public:
  RemoteControls(rpc::Channel& channel, const RetryPolicy& retries) : channel_(channel), retries_(retries) {}

  Result<v1::ControlState> State() override { return Ask<v1::ControlState>("GetState", v1::Nothing()); }

  Result<> Settle(Duration timeout) override {
    v1::SettleRequest request;
    request.set_timeout(FormatDuration(timeout));
    return Tell("Settle", request);
  }

  Result<v1::ClockState> Advance(Duration by, Duration timeout) override {
    v1::AdvanceRequest request;
    request.set_by(FormatDuration(by));
    request.set_timeout(FormatDuration(timeout));
    return Ask<v1::ClockState>("Advance", request);
  }

  Result<> Pause(const std::string& controller) override { return Tell("Pause", Naming(controller)); }
  Result<> Resume(const std::string& controller) override { return Tell("Resume", Naming(controller)); }
  Result<v1::StepResult> Step(const std::string& controller) override {
    return Ask<v1::StepResult>("Step", Naming(controller));
  }

  Result<> SaveSnapshot(const std::string& name) override { return Tell("SaveSnapshot", Naming(name)); }
  Result<> RestoreSnapshot(const std::string& name) override { return Tell("RestoreSnapshot", Naming(name)); }
  Result<> DeleteSnapshot(const std::string& name) override { return Tell("DeleteSnapshot", Naming(name)); }

  Result<> AddFault(const v1::Fault& fault) override { return Tell("AddFault", fault); }
  Result<> ClearFaults() override { return Tell("ClearFaults", v1::Nothing()); }

  Result<v1::History> History(const v1::HistoryRequest& request) override {
    return Ask<v1::History>("GetHistory", request);
  }

  Result<> SettleUser(const std::string& user, Duration quiet, Duration timeout) override {
    v1::SettleRequest request;
    request.set_user(user);
    request.set_quiet(FormatDuration(quiet));
    request.set_timeout(FormatDuration(timeout));
    return Tell("Settle", request);
  }

  Result<v1::Requests> Requests(const v1::RequestsRequest& request) override {
    return Ask<v1::Requests>("GetRequests", request);
  }

 private:
  static v1::NameRequest Naming(const std::string& name) {
    v1::NameRequest request;
    request.set_name(name);
    return request;
  }

  template <typename Reply>
  Result<Reply> Ask(std::string_view method, const api::Message& request) {
    Reply reply;
    SKIFF_TRY(retries_.Run([&] { return channel_.Call(fmt::format("Control/{}", method), request, reply, {}); }));
    return reply;
  }

  Result<> Tell(std::string_view method, const api::Message& request) {
    SKIFF_TRY(Ask<v1::Nothing>(method, request));
    return {};
  }

  rpc::Channel& channel_;
  const RetryPolicy& retries_;
};

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(std::unique_ptr<rpc::Channel> channel, RetryPolicy retries)
      : channel_(std::move(channel)), retries_(std::move(retries)) {}

  Client& client() override { return client_; }
  Controls& controls() override { return controls_; }

 private:
  const std::unique_ptr<rpc::Channel> channel_;
  const RetryPolicy retries_;
  RemoteClient client_{*channel_, retries_};
  RemoteControls controls_{*channel_, retries_};
};

}  // namespace

Result<std::unique_ptr<Connection>> Connect(const Kubeconfig& config, const std::string& agent) {
  return Connect(config, agent, {});
}

Result<std::unique_ptr<Connection>> Connect(const Kubeconfig& config, const std::string& agent, RetryPolicy retries) {
  std::unique_ptr<rpc::Channel> channel = SKIFF_TRY(rpc::Channel::Open(config, agent));
  return std::make_unique<GrpcConnection>(std::move(channel), std::move(retries));
}

}  // namespace skiff::client
