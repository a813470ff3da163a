//===- threads.cpp - Each thread has its own last error -------------------===//

#include <convc/Runtime/convc.hpp>

#include <atomic>
#include <cstdio>
#include <thread>

int main() {
  std::atomic<int> named = 0;
  for (int round = 0; round < 10; ++round) {
    std::vector<std::thread> threads(8);
    for (size_t i = 0; i < threads.size(); ++i)
      threads[i] = std::thread([&named, path = "absent-" + std::to_string(i)] {
        try {
          convc::Plan::fromFile(path);
        } catch (const convc::Error &error) {
          named += std::string(error.what()).find(path) != std::string::npos;
        }
      });
    for (std::thread &thread : threads)
      thread.join();
  }
  std::printf("%d errors name their own file\n", named.load());
}
