#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace skiff {

// An ordered map from strings whose copies share all that they have in common. A copy costs nothing and a change
// log n, so a reader can keep one version while the next is made. A value stays at its address for as long as any copy
// holds it. Separate copies may be used on separate threads.
template <typename Value>
class PersistentMap {
 public:
  using Entry = std::pair<const std::string, const Value>;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // Null if there is none.
  const Value* Find(std::string_view key) const {
    for (const Node* node = root_.get(); node != nullptr;) {
      const int order = key.compare(node->entry->first);
      if (order == 0) return &node->entry->second;
      node = (order < 0 ? node->left : node->right).get();
    }
    return nullptr;
  }

  // Asks of the entries whose keys have the prefix, in order, until one is wanted. Null if none is.
  template <typename Predicate>
  const Entry* FindIf(Predicate wanted, std::string_view prefix = "") const {
    return FindBelow(root_.get(), wanted, prefix);
  }

  // Those whose keys have the prefix, in order.
  std::vector<const Entry*> Entries(std::string_view prefix = "") const {
    std::vector<const Entry*> entries;
    const auto gather = [&](const Entry& entry) {
      entries.push_back(&entry);
      return false;
    };
    FindIf(gather, prefix);
    return entries;
  }

  void Set(std::string_view key, Value value) {
    if (Find(key) == nullptr) ++size_;
    root_ = With(root_, std::make_shared<const Entry>(key, std::move(value)));
  }

  void Erase(std::string_view key) {
    if (Find(key) == nullptr) return;
    --size_;
    root_ = Without(root_, key);
  }

  // For a map of maps: lets `edit` change the one under the key, which is there only while it is not empty.
  template <typename Edit>
  void Update(std::string_view key, Edit edit) {
    const Value* found = Find(key);
    Value inner = found != nullptr ? *found : Value();
    edit(inner);
    inner.empty() ? Erase(key) : Set(key, std::move(inner));
  }

 private:
  // Of an AVL tree. A change makes new nodes along its path, and leaves the old ones to the other copies.
  struct Node;
  using NodePtr = std::shared_ptr<const Node>;
  using EntryPtr = std::shared_ptr<const Entry>;
  struct Node {
    NodePtr left;
    EntryPtr entry;
    NodePtr right;
    int height;
  };

  static int HeightOf(const NodePtr& node) { return node ? node->height : 0; }

  static NodePtr Join(const NodePtr& left, const EntryPtr& entry, const NodePtr& right) {
    return std::make_shared<const Node>(Node{left, entry, right, 1 + std::max(HeightOf(left), HeightOf(right))});
  }

  // The heights of the sides may differ by two.
  static NodePtr Balanced(const NodePtr& left, const EntryPtr& entry, const NodePtr& right) {
    if (HeightOf(left) > HeightOf(right) + 1) {
      const NodePtr& inner = left->right;
      if (HeightOf(left->left) >= HeightOf(inner)) return Join(left->left, left->entry, Join(inner, entry, right));
      return Join(Join(left->left, left->entry, inner->left), inner->entry, Join(inner->right, entry, right));
    }
    if (HeightOf(right) > HeightOf(left) + 1) {
      const NodePtr& inner = right->left;
      if (HeightOf(right->right) >= HeightOf(inner)) return Join(Join(left, entry, inner), right->entry, right->right);
      return Join(Join(left, entry, inner->left), inner->entry, Join(inner->right, right->entry, right->right));
    }
    return Join(left, entry, right);
  }

  static NodePtr With(const NodePtr& node, const EntryPtr& entry) {
    if (!node) return Join(nullptr, entry, nullptr);
    const int order = entry->first.compare(node->entry->first);
    if (order < 0) return Balanced(With(node->left, entry), node->entry, node->right);
    if (order > 0) return Balanced(node->left, node->entry, With(node->right, entry));
    return Join(node->left, entry, node->right);
  }

  // The key must be there.
  static NodePtr Without(const NodePtr& node, std::string_view key) {
    const int order = key.compare(node->entry->first);
    if (order < 0) return Balanced(Without(node->left, key), node->entry, node->right);
    if (order > 0) return Balanced(node->left, node->entry, Without(node->right, key));
    if (!node->right) return node->left;
    const Node* next = node->right.get();
    while (next->left) next = next->left.get();
    return Balanced(node->left, next->entry, Without(node->right, next->entry->first));
  }

  template <typename Predicate>
  static const Entry* FindBelow(const Node* node, Predicate& wanted, std::string_view prefix) {
    if (node == nullptr) return nullptr;
    const int order = std::string_view(node->entry->first).substr(0, prefix.size()).compare(prefix);
    if (const Entry* found = order >= 0 ? FindBelow(node->left.get(), wanted, prefix) : nullptr) return found;
    if (order == 0 && wanted(*node->entry)) return node->entry.get();
    return order <= 0 ? FindBelow(node->right.get(), wanted, prefix) : nullptr;
  }

  NodePtr root_;
  size_t size_ = 0;
};

}  // namespace skiff
