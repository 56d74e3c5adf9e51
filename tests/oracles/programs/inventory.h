// Templates, lambdas and inline functions that two units share, for the comparison with llvm-symbolizer.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <string>
#include <vector>

namespace shop {

struct Priced {
  long cents = 0;
};

struct Item : Priced {
  std::string name;
};

struct Counters : Priced {
  std::atomic<long> sold{0};
  int grid[3][5]{};
};

extern Counters counters;

template <class Key>
long total_by(const std::vector<Item>& items, Key key) {
  std::map<decltype(key(items[0])), long> totals;
  for (const Item& item : items) totals[key(item)] += item.cents;
  return std::max_element(totals.begin(), totals.end())->second;
}

__attribute__((noinline)) inline void sell(std::vector<Item>& items, const std::string& name) {
  items.push_back({{static_cast<long>(name.size())}, name});
  ++counters.sold;
}

long restock(std::vector<Item>& items);
long audit(const std::vector<Item>& items);

}  // namespace shop
