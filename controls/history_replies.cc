#include "controls/history_replies.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "api/codec.h"
#include "apiserver/flowcontrol/shared_encoding.h"
#include "apiserver/http/reply_writer.h"

namespace skiff {
namespace {

Result<> WithHistoryPage(HistoryReader& reader, const v1::HistoryRequest& request, apiserver::Ticket& ticket,
                         const std::function<void(const HistoryReader::Page&)>& send) {
  HistoryReader::Page page;
  SKIFF_TRY(ticket.Run([&]() -> Result<> {
    page = SKIFF_TRY(reader.Gather(request));
    return {};
  }));
  size_t largest = 0;
  for (const storage::Event& change : page.changes) {
    largest = std::max(largest, (change.after ? change.after : change.before)->value.size());
  }
  constexpr size_t kCopiesInAnItem = 4;  // Before and after, each whole and as a change.
  SKIFF_TRY(ticket.Hold(page.changes.size() * sizeof(storage::Event) + largest * kCopiesInAnItem));
  return ticket.RunApart([&]() -> Result<> {
    send(std::exchange(page, {}));
    return {};
  });
}

// An item alone would be written as an object of its own kind, so it is cut out of a history.
void AppendHistoryItemJson(std::string& out, v1::HistoryItem item) {
  v1::History one;
  *one.add_items() = std::move(item);
  const std::string json = api::ToJsonText(api::TypeOf<v1::History>(), api::Encode(one));
  const size_t start = json.find('[') + 1;
  out.append(json, start, json.rfind(']') - start);
}

}  // namespace

Result<> StreamHistory(HistoryReader& reader, const v1::HistoryRequest& request, apiserver::Ticket& ticket,
                       net::Exchange& exchange) {
  return WithHistoryPage(reader, request, ticket, [&](const HistoryReader::Page& page) {
    api::Json summary = api::ToJson(api::TypeOf<v1::History>(), api::Encode(page.summary));
    summary.get_object()["items"].emplace_array();
    const std::string frame = api::JsonText(summary) + '\n';
    const size_t gap = frame.find('[') + 1;

    apiserver::ReplyWriter writer(exchange, 200, {{"Content-Type", "application/json"}}, {});
    writer.pending() = frame.substr(0, gap);
    for (const storage::Event& change : page.changes) {
      if (&change != &page.changes.front()) writer.pending() += ',';
      AppendHistoryItemJson(writer.pending(), reader.Describe(change, request.objects()));
      if (!writer.Drain()) return;
    }
    writer.pending() += frame.substr(gap);
    writer.Finish();
  });
}

Result<> ShareHistory(HistoryReader& reader, const v1::HistoryRequest& request, apiserver::Ticket& ticket,
                      apiserver::SharedMessage& reply) {
  return WithHistoryPage(reader, request, ticket, [&](const HistoryReader::Page& page) {
    for (const storage::Event& change : page.changes) {
      const Bytes item = apiserver::SharedEncoding(
          change.after ? change.after : change.before, fmt::format("{} {}", change.revision, request.objects()),
          [&] { return reader.Describe(change, request.objects()).SerializeAsString(); });
      reply.AppendField(v1::History::kItemsFieldNumber, item);
      Yield();
    }
    reply.Append(page.summary.SerializeAsString());
  });
}

}  // namespace skiff
