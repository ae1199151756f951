#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/grpc/connection.h"
#include "kubectl-lite/command.h"
#include "kubectl-lite/program.h"

namespace skiff::lite {

// Words the error as kubectl does one that the server sent.
Error FromServer(Error error);

template <typename T>
Result<T> FromServer(Result<T> result) {
  return result.ok() ? std::move(result) : Result<T>(FromServer(result.error()));
}

// One run of one command: its arguments, its streams and its cluster.
class Session {
 public:
  Session(const Environment& environment, Arguments arguments);

  const Environment& environment() const { return environment_; }
  const Arguments& arguments() const { return arguments_; }

  // Reads the kubeconfig, once. Everything down to Now needs this to have succeeded.
  Result<> Connect();
  client::Client& client() const { return *client_; }
  client::Controls& controls() const { return *controls_; }
  // From the flag or the kubeconfig, or else "default".
  const std::string& namespace_name() const { return namespace_name_; }
  // The same, but empty with --all-namespaces.
  std::string scope() const { return arguments_.On("all-namespaces") ? "" : namespace_name_; }

  // Shows the reply's warnings, and applies --dry-run to a write.
  Result<client::Response> Do(client::Request request);
  Result<std::vector<const api::Resource*>> Discover();
  // The cluster's time, which a test may have moved; or the system's, for a user who may not ask.
  Time Now();

  bool dry_run() const { return arguments_.Text("dry-run", "none") != "none"; }

  template <typename... Args>
  void Print(fmt::format_string<Args...> format, Args&&... args) {
    Write(fmt::format(format, std::forward<Args>(args)...));
  }
  void Write(std::string_view text);
  // For text of several lines that others wrote: on a terminal its control characters are escaped.
  void WriteForeign(std::string_view text);
  // Writes the separator unless nothing has been written yet.
  void Separate(std::string_view separator);
  // These three write a line to standard error.
  void Inform(std::string_view line);
  void Warn(const std::string& warning);
  // The command may go on, but has failed.
  void Report(const Error& error);
  void ReportIfFailed(const Result<>& outcome);

  void RaiseStatus(int status) { status_ = std::max(status_, status); }
  int status() const { return status_; }

 private:
  const Environment& environment_;
  const Arguments arguments_;
  std::unique_ptr<client::Connection> connection_;
  client::Client* client_;
  client::Controls* controls_;
  std::string namespace_name_;
  std::deque<api::Resource> discovered_;  // Only grows, since objects point into it.
  std::set<std::string> warned_;
  bool written_ = false;
  int status_ = 0;
};

}  // namespace skiff::lite
