#pragma once

#include <string>
#include <string_view>

#include "net/http/message.h"

// Indenting and compressing a reply, where the request asks for it.
namespace skiff::apiserver {

// Works on the compact text, so that numbers keep their spelling and a long list is never parsed.
class JsonIndenter {
 public:
  // The text may be cut anywhere.
  void Append(std::string& out, std::string_view piece);

 private:
  size_t depth_ = 0;
  bool quoted_ = false;
  bool escaped_ = false;
  bool just_opened_ = false;  // An empty object or list stays on one line.
};

// By `?pretty`, or else by being a program that a person reads the output of.
bool WantsPrettyJson(const net::HttpRequest& request);
bool AcceptsGzip(const net::HttpRequest& request);
void AddGzipHeaders(net::Fields& headers);

// As in Kubernetes, only a body of over 128 KiB is compressed.
net::HttpResponse EncodedFor(const net::HttpRequest& request, net::HttpResponse response);

// The value of a Warning header that says this.
std::string WarningHeader(std::string_view warning);

}  // namespace skiff::apiserver
