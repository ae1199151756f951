#include "client/grpc/metadata.h"

#include <grpc/status.h>

#include <charconv>

#include "api/status.h"
#include "api/wire.h"
#include "base/text.h"

namespace skiff::rpc {
namespace {

constexpr std::string_view kStatusTypeUrl = "type.googleapis.com/skiff.meta.v1.Status";

// The fields of google.rpc.Status and google.protobuf.Any.
constexpr char kStatusCodeTag = 1 << 3;
constexpr uint32_t kStatusMessage = 2;
constexpr uint32_t kStatusDetails = 3;
constexpr uint32_t kAnyTypeUrl = 1;
constexpr uint32_t kAnyValue = 2;

grpc_status_code CodeFor(const Error& error) {
  switch (error.reason == Reason::kUnknown ? ReasonForHttpStatus(error.HttpStatus()) : error.reason) {
    case Reason::kBadRequest:
    case Reason::kInvalid:
    case Reason::kNotAcceptable:
    case Reason::kUnsupportedMediaType:
      return GRPC_STATUS_INVALID_ARGUMENT;
    case Reason::kUnauthorized:
      return GRPC_STATUS_UNAUTHENTICATED;
    case Reason::kForbidden:
      return GRPC_STATUS_PERMISSION_DENIED;
    case Reason::kNotFound:
      return GRPC_STATUS_NOT_FOUND;
    case Reason::kAlreadyExists:
      return GRPC_STATUS_ALREADY_EXISTS;
    case Reason::kConflict:
      return GRPC_STATUS_ABORTED;
    case Reason::kExpired:
      return GRPC_STATUS_OUT_OF_RANGE;
    case Reason::kRequestEntityTooLarge:
    case Reason::kTooManyRequests:
      return GRPC_STATUS_RESOURCE_EXHAUSTED;
    case Reason::kMethodNotAllowed:
    case Reason::kNotImplemented:
      return GRPC_STATUS_UNIMPLEMENTED;
    case Reason::kServiceUnavailable:
      return GRPC_STATUS_UNAVAILABLE;
    case Reason::kTimeout:
      return GRPC_STATUS_DEADLINE_EXCEEDED;
    case Reason::kInternalError:
      return GRPC_STATUS_INTERNAL;
    case Reason::kUnknown:
      break;
  }
  return GRPC_STATUS_UNKNOWN;
}

// An error may quote bytes that are not text, and a Status with those in it would not parse.
void Shorten(std::string& text, size_t limit) {
  text = WellFormed(text);
  if (text.size() <= limit) return;
  while (limit > 0 && (text[limit] & 0xc0) == 0x80) --limit;
  text.replace(limit, std::string::npos, "...");
}

void ShortenCauses(std::vector<Cause>& causes, size_t room) {
  constexpr size_t kFraming = 12;
  size_t kept = 0;
  for (Cause& cause : causes) {
    Shorten(cause.message, room / 2);
    Shorten(cause.field, room / 4);
    const size_t size = cause.reason.size() + cause.message.size() + cause.field.size() + kFraming;
    if (size > room) break;
    room -= size;
    ++kept;
  }
  causes.resize(kept);
}

}  // namespace

std::string EscapeValue(std::string_view text, std::string_view also) {
  std::string value;
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '%' && !Contains(also, c);
    value += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return value;
}

std::string UnescapeValue(std::string_view value) {
  std::string text;
  for (size_t i = 0; i < value.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = value.data() + i + 1;
    const bool escaped =
        value[i] == '%' && i + 2 < value.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += escaped ? static_cast<char>(byte) : value[i];
    if (escaped) i += 2;
  }
  return text;
}

void AddImpersonation(const client::Identity& identity, Metadata& metadata) {
  if (!identity.name.empty()) metadata.emplace_back("impersonate-user", EscapeValue(identity.name));
  if (!identity.uid.empty()) metadata.emplace_back("impersonate-uid", EscapeValue(identity.uid));
  for (const std::string& group : identity.groups) metadata.emplace_back("impersonate-group", EscapeValue(group));
  for (const auto& [key, value] : identity.extra) {
    metadata.emplace_back("impersonate-extra", fmt::format("{}={}", EscapeValue(key, "="), EscapeValue(value)));
  }
}

client::Identity ImpersonationIn(const Metadata& metadata) {
  client::Identity identity;
  for (const auto& [key, value] : metadata) {
    if (key == "impersonate-user") identity.name = UnescapeValue(value);
    if (key == "impersonate-uid") identity.uid = UnescapeValue(value);
    if (key == "impersonate-group") identity.groups.push_back(UnescapeValue(value));
    if (key == "impersonate-extra") {
      const auto [name, extra] = Cut(value, '=');
      identity.extra.emplace_back(UnescapeValue(name), UnescapeValue(extra));
    }
  }
  return identity;
}

Status ToStatus(Error error, size_t trailer_bytes) {
  // The message goes three times: once escaped, which can triple it, and twice in the details, which base64 makes
  // a third larger. With 8 KiB that is 1536 + (1024 + 1024 + 256) * 4 / 3, or 4608 bytes.
  Shorten(error.message, trailer_bytes / 16);
  Shorten(error.details.name, trailer_bytes / 32);
  ShortenCauses(error.details.causes, trailer_bytes / 8);

  Status status{CodeFor(error), error.message};
  std::string any;
  api::wire::AppendDelimited(any, kAnyTypeUrl, kStatusTypeUrl);
  api::wire::AppendDelimited(any, kAnyValue, api::ToStatus(error).SerializeAsString());
  status.details = {kStatusCodeTag, static_cast<char>(status.code)};
  api::wire::AppendDelimited(status.details, kStatusMessage, status.message);
  api::wire::AppendDelimited(status.details, kStatusDetails, any);
  return status;
}

std::optional<Error> ErrorInDetails(std::string_view details) {
  if (api::wire::Dig(details, {kStatusDetails, kAnyTypeUrl}) != kStatusTypeUrl) return std::nullopt;
  meta::v1::Status status;
  if (!status.ParseFromString(std::string(api::wire::Dig(details, {kStatusDetails, kAnyValue})))) return std::nullopt;
  return api::FromStatus(status);
}

}  // namespace skiff::rpc
