#pragma once

#include "net/http/message.h"

// Indenting and compressing a reply, where the request asks for it.
namespace skiff::apiserver {

// By `?pretty`, or else by being a program that a person reads the output of.
bool WantsPrettyJson(const net::HttpRequest& request);
bool AcceptsGzip(const net::HttpRequest& request);
void AddGzipHeaders(net::Fields& headers);

// As in Kubernetes, only a body of over 128 KiB is compressed.
net::HttpResponse EncodedFor(const net::HttpRequest& request, net::HttpResponse response);

// The value of a Warning header that says this.
std::string WarningHeader(std::string_view warning);

}  // namespace skiff::apiserver
