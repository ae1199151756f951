#pragma once

#include "apiserver/flowcontrol/flow_control.h"
#include "apiserver/flowcontrol/shared_message.h"
#include "controls/history.h"
#include "net/http/server.h"

// The history as each front sends it. With its objects it can be several times the size of --history-size, so no client
// gets a copy of its own.
namespace skiff {

// An error means that nothing has been sent.
Result<> StreamHistory(HistoryReader& reader, const v1::HistoryRequest& request, apiserver::Ticket& ticket,
                       net::Exchange& exchange);
Result<> ShareHistory(HistoryReader& reader, const v1::HistoryRequest& request, apiserver::Ticket& ticket,
                      apiserver::SharedMessage& reply);

}  // namespace skiff
