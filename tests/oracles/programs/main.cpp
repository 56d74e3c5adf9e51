#include <span>

#include "inventory.h"

int main(int count, char** arguments) try {
  std::vector<shop::Item> items;
  for (const char* argument : std::span(arguments, static_cast<size_t>(count))) shop::sell(items, argument);
  return static_cast<int>(shop::restock(items) +
                          shop::total_by(items, [](const shop::Item& item) { return item.name.size(); }));
} catch (const std::exception&) {
  return -1;
}
