// A program that spends its time in the vDSO.

#include <ctime>

int main() {
  while (std::clock() < CLOCKS_PER_SEC / 4) {
    for (int round = 0; round < 1'000'000; ++round) std::time(nullptr);
  }
}
