// The floor for commands: prints the milliseconds in which a thread for each core starts and
// awaits 1,000 shells between them.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int main() {
  std::atomic<int> left = 1000;
  const auto spawn_shells = [&left] {
    const char* words[] = {"/bin/sh", "-c", "true", nullptr};
    for (pid_t child = 0; left-- > 0; waitpid(child, nullptr, 0)) {
      if (posix_spawn(&child, words[0], nullptr, nullptr, const_cast<char**>(words), environ))
        std::abort();
    }
  };
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) thread = std::jthread(spawn_shells);
  threads.clear();
  std::printf(
      "%.1f\n",
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}
