#pragma once

#include <string_view>

// Kubernetes' rules for names. Each check returns what is wrong with the text, or nothing.
namespace skiff::api {

using NameCheck = std::string_view (*)(std::string_view text);

// RFC 1123: "web-1".
std::string_view CheckDnsLabel(std::string_view text);
// RFC 1035: the same, but starting with a letter.
std::string_view CheckDns1035Label(std::string_view text);
// "web-1.example.com".
std::string_view CheckDnsSubdomain(std::string_view text);
// The key of a label or annotation: "example.com/Tier_1".
std::string_view CheckQualifiedName(std::string_view text);
std::string_view CheckLabelValue(std::string_view text);
// Anything that can be one segment of a URL's path.
std::string_view CheckPathSegment(std::string_view text);
// A key of a ConfigMap or Secret, which must also do as a file name.
std::string_view CheckConfigKey(std::string_view text);
// An IANA service name: "http-alt".
std::string_view CheckPortName(std::string_view text);

}  // namespace skiff::api
