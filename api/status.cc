#include "api/status.h"

#include "base/text.h"

namespace skiff::api {
namespace {

Error ErrorAbout(const ResourceId& resource, std::string_view name, Error error) {
  error.details = {resource.group, resource.name, std::string(name)};
  return error;
}

}  // namespace

meta::v1::Status ToStatus(const Error& error) {
  meta::v1::Status status;
  status.set_status("Failure");
  status.set_message(WellFormed(error.message));
  status.set_reason(std::string(ReasonName(error.reason)));
  status.set_code(error.HttpStatus());

  meta::v1::StatusDetails details;
  details.set_group(WellFormed(error.details.group));
  details.set_kind(WellFormed(error.details.kind));
  details.set_name(WellFormed(error.details.name));
  details.set_retry_after_seconds(error.details.retry_after_seconds);
  for (const Cause& cause : error.details.causes) {
    meta::v1::StatusCause& added = *details.add_causes();
    added.set_reason(cause.reason);
    added.set_message(WellFormed(cause.message));
    added.set_field(WellFormed(cause.field));
  }
  if (details.ByteSizeLong() > 0) *status.mutable_details() = std::move(details);
  return status;
}

Error FromStatus(const meta::v1::Status& status) {
  const meta::v1::StatusDetails& details = status.details();
  Error error{ReasonNamed(status.reason()), status.message()};
  error.details = {details.group(), details.kind(), details.name(), {}, details.retry_after_seconds()};
  for (const meta::v1::StatusCause& cause : details.causes()) {
    error.details.causes.push_back({cause.reason(), cause.message(), cause.field()});
  }
  error.code = status.code();
  return error;
}

Error NotFound(const ResourceId& resource, std::string_view name) {
  return ErrorAbout(resource, name, Fail(Reason::kNotFound, "{} {:?} not found", resource.Qualified(), name));
}

Error AlreadyExists(const ResourceId& resource, std::string_view name) {
  return ErrorAbout(resource, name, Fail(Reason::kAlreadyExists, "{} {:?} already exists", resource.Qualified(), name));
}

Error Conflict(const ResourceId& resource, std::string_view name, std::string_view why) {
  return ErrorAbout(
      resource, name,
      Fail(Reason::kConflict, "Operation cannot be fulfilled on {} {:?}: {}", resource.Qualified(), name, why));
}

Error Forbidden(const ResourceId& resource, std::string_view name, std::string_view why) {
  const std::string subject = name.empty() ? resource.Qualified() : fmt::format("{} {:?}", resource.Qualified(), name);
  return ErrorAbout(resource, name, Fail(Reason::kForbidden, "{} is forbidden: {}", subject, why));
}

Error Invalid(std::string_view group, std::string_view kind, std::string_view name, std::vector<Cause> causes) {
  std::vector<std::string> lines;
  lines.reserve(causes.size());
  for (const Cause& cause : causes) lines.push_back(fmt::format("{}: {}", cause.field, cause.message));
  const std::string listed = lines.size() == 1 ? lines[0] : fmt::format("[{}]", fmt::join(lines, ", "));
  Error error =
      Fail(Reason::kInvalid, "{}{}{} {:?} is invalid: {}", kind, group.empty() ? "" : ".", group, name, listed);
  error.details = {std::string(group), std::string(kind), std::string(name), std::move(causes)};
  return error;
}

}  // namespace skiff::api
