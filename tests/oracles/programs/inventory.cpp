#include "inventory.h"

#include <stdexcept>

namespace shop {

Counters counters;

long restock(std::vector<Item>& items) {
  if (items.empty()) throw std::runtime_error("nothing to restock");
  std::sort(items.begin(), items.end(), [](const Item& a, const Item& b) { return a.name < b.name; });
  sell(items, items.front().name + " again");
  return total_by(items, [](const Item& item) { return item.cents % 7; });
}

/// Nothing calls it, so the linker discards it.
long audit(const std::vector<Item>& items) {
  return total_by(items, [](const Item& item) { return item.name; });
}

}  // namespace shop
