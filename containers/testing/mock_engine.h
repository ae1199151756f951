#pragma once

#include <functional>
#include <string>
#include <utility>

#include "base/file.h"
#include "containers/node.h"
#include "net/http/testing/served.h"

namespace skiff::containers {

// Answers an engine's ping, and leaves every other request to `handle`.
class MockEngine {
 public:
  explicit MockEngine(std::function<void(net::Exchange&)> handle)
      : served_(
            {.unix_socket = folder_.path() / "socket", .handle = [handle = std::move(handle)](net::Exchange& exchange) {
               if (exchange.request().path != "/_ping") return handle(exchange);
               exchange.Respond({.headers = {{"Api-Version", "1.52"}, {"Server", "Docker/29.0.0 (linux)"}}});
             }}) {}

  NodeOptions options() const { return {"unix://" + (folder_.path() / "socket").string(), "mine", folder_.path()}; }

 private:
  const TemporaryFolder folder_ = TemporaryFolder::Create().value();
  net::Served served_;
};

// As an engine frames what a process wrote to standard output (1) or standard error (2).
inline std::string OutputFrame(char stream, std::string_view bytes) {
  return std::string{stream, 0, 0, 0, 0, 0, static_cast<char>(bytes.size() >> 8), static_cast<char>(bytes.size())}
      .append(bytes);
}

}  // namespace skiff::containers
