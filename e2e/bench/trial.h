#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "e2e/bench/bench.h"

namespace skiff::bench {

// One work at one size, on a new cluster. Its steps are written without checks: after the first that fails, the rest do
// nothing. In a request's target, headers and body, "#" stands for the number of the item.
class Trial {
 public:
  // It is stopped once the measured part has taken `cpu_ceiling` seconds.
  Trial(Bench& bench, size_t items, double cpu_ceiling) : n(items), bench_(bench), cpu_ceiling_(cpu_ceiling) {}

  const size_t n;

  // What precedes this prepares the work, and what follows is measured.
  void Start();

  // Gives the reply's body, which must tell of a success.
  std::string Send(const net::HttpRequest& request, size_t item = 0);
  api::Json Fetch(const net::HttpRequest& request, size_t item = 0);
  // The reply must be that the request is invalid.
  void SendInvalid(const net::HttpRequest& request);
  // For each item, one after another.
  void Each(const std::vector<net::HttpRequest>& requests) { Repeat(n, requests); }
  void Repeat(size_t times, const std::vector<net::HttpRequest>& requests);
  void Settle();
  void Advance(std::string_view by);

  // Null after a failure.
  std::unique_ptr<net::HttpReply> Watch(std::string_view target, size_t item = 0);
  void AwaitEvent(net::HttpReply* watch);

  // These show that the work was done.
  void Expect(bool holds, std::string_view what);
  void ExpectField(std::string target, std::string_view path, size_t value);
  void ExpectItems(std::string target, size_t count);

  bool ok() const { return outcome_.ok(); }
  // The CPU of the measured part, which is a lower bound if it was `stopped`, and the memory at its end.
  Result<Usage> Finish();
  bool stopped() const { return stopped_; }

 private:
  Result<net::HttpResponse> Exchange(net::HttpRequest request, size_t item);

  Bench& bench_;
  const double cpu_ceiling_;
  std::optional<double> cpu_at_start_;
  Deadline next_check_;
  bool stopped_ = false;
  Result<> outcome_;
};

// The text with the item's number for each "#".
std::string Numbered(std::string_view text, size_t item);
// The text with `value` for each `name`.
std::string Filled(std::string_view text, std::string_view name, std::string_view value);

net::HttpRequest Get(std::string target);
net::HttpRequest Post(std::string target, std::string body);
net::HttpRequest Put(std::string target, std::string body);
net::HttpRequest Delete(std::string target);
// `type` is "merge", "strategic-merge", "json" or "apply".
net::HttpRequest Patch(std::string target, std::string body, std::string_view type = "merge");
net::HttpRequest Settling();
net::HttpRequest As(std::string user, net::HttpRequest request);

}  // namespace skiff::bench
