#pragma once

#include "controls/local_controls.h"
#include "net/http/message.h"

namespace skiff {

// The test controls under /skiff/v1/, for a request that is authorized.
Result<net::HttpResponse> ServeControl(LocalControls& controls, const net::HttpRequest& request);

}  // namespace skiff
