#pragma once

#include <sys/socket.h>
#include <unistd.h>
#include <atomic>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "containers/engine/runtime.h"
#include "containers/pod/timer.h"
#include "containers/testing/mock_engine.h"
#include "net/socket.h"

namespace skiff::containers {

// An engine whose containers run nothing. One runs until it gets SIGKILL or the test has it exit. Containers go by
// their names in the pod's spec, a pod's sandbox by "sandbox", and the gateway by "gateway". Thread-safe.
class FakeEngine {
 public:
  explicit FakeEngine(const Timer& timer) : timer_(timer) {}

  ~FakeEngine() {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, container] : containers_) {
      if (container.listener) container.listener->Shutdown();
    }
  }

  NodeOptions options() const { return mock_.options(); }

  // The engine has every image but those in registry.invalid. Of these, it can pull the ones that were pushed.
  void Push(const std::string& image) {
    const std::lock_guard lock(mutex_);
    pushed_.insert(image);
  }

  void Exit(std::string_view name, int code) {
    const std::lock_guard lock(mutex_);
    for (auto& [id, container] : containers_) {
      if (container.role != name || !container.running) continue;
      Log("exit", name);
      End(container, code);
    }
  }

  // A command succeeds unless this has said otherwise.
  void SetExitCode(const std::string& command, int code) {
    const std::lock_guard lock(mutex_);
    exit_codes_[command] = code;
  }

  // What has been done to pods since the last call, up to the entry given, such as "start app, TERM app".
  std::string Until(std::string_view last) {
    std::unique_lock lock(mutex_);
    const auto found = [&] { return std::find(log_.begin(), log_.end(), last); };
    const auto end =
        logged_.wait_until(lock, net::Eventually(), [&] { return found() != log_.end(); }) ? found() + 1 : log_.end();
    std::string entries = fmt::format("{}", fmt::join(log_.begin(), end, ", "));
    log_.erase(log_.begin(), end);
    return entries;
  }

  // Every container that exists, running or not.
  std::multiset<std::string> Containers() {
    const std::lock_guard lock(mutex_);
    std::multiset<std::string> names;
    for (const auto& [id, container] : containers_) names.insert(container.role);
    return names;
  }

 private:
  struct Container {
    std::string name;
    std::string role;
    api::Json config;
    bool running = false;
    std::string started;
    int exit_code = 0;
    std::shared_ptr<net::Listener> listener;  // A sandbox's.
  };

  static net::HttpResponse Json(const api::Json& body) { return {.body = api::JsonText(body)}; }

  void Log(std::string_view action, std::string_view subject) {
    if (subject != kGateway) log_.push_back(fmt::format("{} {}", action, subject));
    logged_.notify_all();
  }

  void Handle(net::Exchange& exchange) {
    const net::HttpRequest& request = exchange.request();
    const auto [collection, rest] = Cut(std::string_view(request.path).substr(std::strlen("/v1.44/")), '/');
    if (collection == "events") return StreamEvents(exchange);
    if (collection == "exec" && rest.ends_with("/start")) return exchange.Upgrade({{"Upgrade", "tcp"}}).CloseWrite();
    std::unique_lock lock(mutex_);
    net::HttpResponse response;
    if (collection == "images") response = AboutImages(request, rest);
    if (collection == "containers") response = AboutContainers(request, rest);
    if (collection == "exec")
      response = Json(api::JsonObject{{"ExitCode", ParseInteger(Cut(rest, '/').first).value_or(0)}});
    lock.unlock();
    exchange.Respond(response);
  }

  void StreamEvents(net::Exchange& exchange) {
    Signal news;
    std::atomic<bool> open = true;
    exchange.OnHangUp([&] {
      open = false;
      news.Notify();
    });
    std::unique_lock lock(mutex_);
    streams_[&news];
    lock.unlock();
    for (exchange.BeginStream(200, {}); open; news.Wait()) {
      lock.lock();
      const std::string lines = std::exchange(streams_[&news], "");
      lock.unlock();
      if (!lines.empty()) exchange.Write(lines);
    }
    lock.lock();
    streams_.erase(&news);
  }

  net::HttpResponse AboutImages(const net::HttpRequest& request, std::string_view path) {
    if (path != "create") {
      const std::string image(path.substr(0, path.rfind('/')));
      if (image.starts_with("registry.invalid/") && !pulled_.contains(image)) return {.status = 404};
      return {.body = R"({"Config": {"Cmd": ["run"]}})"};
    }
    const std::string image(net::Parameter(request.query, "fromImage").value_or(""));
    Log("pull", image);
    if (!pushed_.contains(image)) return {.body = "{\"error\": \"manifest unknown\"}\n"};
    pulled_.insert(image);
    return {};
  }

  net::HttpResponse AboutContainers(const net::HttpRequest& request, std::string_view path) {
    if (path == "create")
      return Create(std::string(*net::Parameter(request.query, "name")), *api::ParseJson(request.body));
    if (path == "json") {
      api::JsonArray all;
      for (const auto& [id, container] : containers_)
        all.push_back(api::JsonObject{{"Id", id}, {"Labels", container.config.at("Labels")}});
      return Json(all);
    }
    const auto [key, action] = Cut(path, '/');
    const auto found = std::ranges::find_if(
        containers_, [key = key](const auto& entry) { return entry.first == key || entry.second.name == key; });
    if (found == containers_.end()) return {.status = 404};
    Container& container = found->second;
    if (action == "json") return Inspect(found->first, container);
    if (action == "exec") return Exec(*api::ParseJson(request.body));
    if (action == "start") Start(container);
    if (action == "update") Log("update", container.role);
    if (action == "kill" && container.running) Kill(container, *net::Parameter(request.query, "signal"));
    if (request.method == "DELETE") containers_.erase(found);
    return {};
  }

  net::HttpResponse Create(std::string name, api::Json config) {
    const Labels labels = LabelsAt(config, "Labels");
    std::string role(LabelOf(labels, kContainerLabel));
    if (role.empty()) role = LabelOf(labels, kOwnerLabel) == kGateway ? kGateway : "sandbox";
    const std::string id = std::to_string(++last_id_);
    containers_[id] = {std::move(name), std::move(role), std::move(config)};
    return Json(api::JsonObject{{"Id", id}});
  }

  static net::HttpResponse Inspect(const std::string& id, const Container& container) {
    return {.body = fmt::format(
                R"({{"Id": "{}", "Config": {}, "State": {{"Running": {}, "StartedAt": "{}", "ExitCode": {}}},
             "NetworkSettings": {{"Networks": {{"pods": {{"IPAddress": "127.0.0.1"}}}}}}}})",
                id, api::JsonText(container.config), container.running, container.started, container.exit_code)};
  }

  // The ID of a process is its exit code.
  net::HttpResponse Exec(const api::Json& config) {
    const std::string command = api::ArrayAt(config, "Cmd").at(0).as_string().c_str();
    // The program for probes ends at once here, so each probe is an exec of its own.
    if (!command.starts_with("/dev/")) Log("exec", command);
    return Json(api::JsonObject{{"Id", std::to_string(exit_codes_[command])}});
  }

  void Start(Container& container) {
    Log("start", container.role);
    container.running = true;
    container.started = FormatTime(timer_.WallTime(), 9);
    if (container.role != "sandbox" && container.role != kGateway) return;
    const std::filesystem::path folder =
        api::TextAt(api::ArrayAt(container.config, "HostConfig.Mounts").at(0), "Source");
    std::filesystem::remove(folder / "socket");
    container.listener = net::Listener::OnUnix(folder / "socket").value();
    sandboxes_.Spawn([listener = container.listener] {
      while (const std::unique_ptr<net::Socket> client = listener->AcceptSocket()) HandOverSocket(*client);
    });
  }

  void Kill(Container& container, std::string_view signal) {
    Log(signal, container.role);
    if (signal == "KILL") End(container, 137);
  }

  void End(Container& container, int code) {
    container.running = false;
    container.exit_code = code;
    if (container.listener) container.listener->Shutdown();
    for (auto& [news, lines] : streams_) {
      lines += fmt::format(R"({{"Action": "die", "Actor": {{"Attributes": {}}}}})"
                           "\n",
                           api::JsonText(container.config.at("Labels")));
      news->Notify();
    }
  }

  // As the pause program does. These pods have no network, so it is a socket that leads nowhere.
  static void HandOverSocket(const net::Socket& client) {
    const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char byte = 0;
    iovec content{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {};
    msghdr message{.msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    sendmsg(client.descriptor(), &message, MSG_NOSIGNAL);
    close(descriptor);
  }

  const Timer& timer_;
  Loop sandboxes_;
  std::mutex mutex_;
  std::condition_variable logged_;
  std::deque<std::string> log_;
  std::map<std::string, Container> containers_;  // By ID.
  int last_id_ = 0;
  std::set<std::string> pushed_;
  std::set<std::string> pulled_;
  std::map<std::string, int> exit_codes_;
  std::map<Signal*, std::string> streams_;  // The events that each has yet to send.
  const MockEngine mock_{[this](net::Exchange& exchange) { Handle(exchange); }};
};

}  // namespace skiff::containers
