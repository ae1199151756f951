#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <utility>

#include "storage/testing/rig.h"

namespace skiff::storage {

// The tests that every backend passes. A test program instantiates it with its rigs.
class StoreSuite : public testing::TestWithParam<RigMaker> {
 protected:
  void Reopen(StoreOptions options = {}) {
    store_.reset();
    store_ = rig_.open(std::move(options));
  }

  Revision RevisionOf(const std::string& key) const {
    const RecordPtr record = store_->Get(key);
    return record ? record->revision : 0;
  }
  Revision Put(const std::string& key, std::string value = "value") {
    return store_->Write({key, RevisionOf(key), std::move(value)})->revision;
  }
  Revision Remove(const std::string& key) { return store_->Write({key, RevisionOf(key)})->revision; }

  Rig rig_ = GetParam().make();
  std::unique_ptr<Store> store_ = rig_.open({});
};

}  // namespace skiff::storage
