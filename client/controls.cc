#include "client/controls.h"

namespace skiff::client {

Result<> Controls::SettleUser(const std::string& /*user*/, Duration /*quiet*/, Duration /*timeout*/) {
  return Fail(Reason::kNotImplemented, "these controls cannot wait for a user");
}

Result<v1::Requests> Controls::Requests(const v1::RequestsRequest& /*request*/) {
  return Fail(Reason::kNotImplemented, "these controls cannot list requests");
}

}  // namespace skiff::client
