#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "api/json.h"
#include "api/resource.h"
#include "base/fiber.h"
#include "client/client.h"
#include "net/http/server.h"

namespace skiff::lessons {

// A real mutating admission webhook on loopback, registered for as long as this lives. It alters objects of one
// resource as they are created in one namespace, and only so many times, which bounds any loop that it causes.
class Webhook {
 public:
  static Result<std::unique_ptr<Webhook>> Start(client::Client& client, const std::string& namespace_name,
                                                const api::ResourceId& resource, const api::Json& json_patch,
                                                int64_t times);
  // Removes the registration of a namespace's webhook, which a process that was killed leaves behind.
  static Result<> Unregister(client::Client& client, const std::string& namespace_name);
  static Result<std::vector<std::string>> RegisteredNamespaces(client::Client& client);

  Webhook(client::Client& client, std::string namespace_name, std::string patch, int64_t times);
  ~Webhook();

 private:
  void Review(net::Exchange& exchange);
  Result<> Register(const api::ResourceId& resource, const std::string& authority);

  client::Client& client_;
  const std::string namespace_name_;
  const std::string patch_;
  std::atomic<int64_t> remaining_;
  std::string registration_uid_;  // By the time this goes, the name may be another process's.
  Loop loop_;
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace skiff::lessons
