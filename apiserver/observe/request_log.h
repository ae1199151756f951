#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "apiserver/request/call.h"
#include "base/clock.h"
#include "proto/control.pb.h"

namespace skiff::apiserver {

// The latest requests for resources, in the order in which they were answered. Of older ones it keeps the last of each
// user, verb and resource, so that a role made from the log is still complete. Thread-safe.
class RequestLog {
 public:
  struct Limits {
    size_t latest = 8192;
    size_t older = 4096;
  };

  explicit RequestLog(const Clock& clock) : RequestLog(clock, Limits()) {}
  RequestLog(const Clock& clock, Limits limits) : clock_(clock), limits_(limits) {}

  // `name` is the object's, which the request for a creation does not have.
  void Record(const Call& call, std::string_view name, int code);
  Result<v1::Requests> Read(const v1::RequestsRequest& request) const;

 private:
  // What RBAC is asked to allow.
  struct Access {
    std::string user;
    client::Verb verb;
    std::string group;
    std::string resource;
    std::string subresource;
    bool created;  // A patch or an update that creates needs leave to do both.

    auto operator<=>(const Access&) const = default;
  };

  struct Details {
    Time time;  // No two are the same.
    std::string namespace_name;
    std::string name;
    int code;
  };

  void RetireOldest();

  const Clock& clock_;
  const Limits limits_;
  mutable std::mutex mutex_;
  std::deque<std::pair<Access, Details>> latest_;
  std::map<Access, Details> older_;
  Time retired_until_ = Time::min();
};

}  // namespace skiff::apiserver
