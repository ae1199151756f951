#pragma once

#include <functional>
#include <memory>

#include "apiserver/request/call.h"
#include "client/client.h"

namespace skiff::apiserver {

// Stands between authorized calls and their verbs, for faults that depend on what has happened so far. It may alter a
// call, wait, and answer in the verb's place. Calls come concurrently.
class Interceptor {
 public:
  using Perform = std::function<Result<client::Response>(Call&)>;
  using Open = std::function<Result<std::unique_ptr<client::Watch>>(Call&)>;

  virtual ~Interceptor() = default;

  virtual Result<client::Response> Serve(Call& call, const Perform& perform) = 0;
  virtual Result<std::unique_ptr<client::Watch>> ServeWatch(Call& call, const Open& open) = 0;
};

}  // namespace skiff::apiserver
