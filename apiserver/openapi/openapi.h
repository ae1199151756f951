#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "apiserver/registry/catalog.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// Serves /openapi/v3, a document below it for each group and version, and /openapi/v2. Each is built when it is first
// asked for, and again only if its kinds have changed. Thread-safe.
class OpenApi {
 public:
  explicit OpenApi(Catalog& catalog) : catalog_(catalog) {}

  // Nothing for any other path.
  std::optional<net::HttpResponse> Serve(const net::HttpRequest& request);

 private:
  struct Page {
    Kinds kinds;
    std::string hash;  // Of what the kinds say, so that it is known without building the text.
    std::string text;
  };

  void Refresh();

  Catalog& catalog_;
  std::mutex mutex_;
  std::shared_ptr<const Kinds> custom_;  // As of the last refresh.
  std::map<std::string, Page> pages_;    // By path.
};

}  // namespace skiff::apiserver
