#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace skiff::net {

// What Sha256 gives, for bytes that come piece by piece.
class Sha256Hasher {
 public:
  Sha256Hasher();

  void Add(std::string_view piece);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace skiff::net
