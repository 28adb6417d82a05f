// Sends the HTTP requests on standard input, each ended by a zero byte. It prints the seconds that
// they took, and fails at the first answer that is not a 200.

#include <chrono>
#include <iostream>

#include "load_client.h"

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: put_load PORT CONNECTIONS <REQUESTS\n";
    return 1;
  }
  std::ios::sync_with_stdio(false);
  std::vector<std::string> requests;
  for (std::string request; std::getline(std::cin, request, '\0');) requests.push_back(request);

  const auto began = std::chrono::steady_clock::now();
  LoadClient client(std::stoi(arguments[1]), std::stoi(arguments[2]));
  if (const std::string fault = client.Exchange(requests, "HTTP/1.1 200", "}\n"); !fault.empty()) {
    std::cerr << fault << '\n';
    return 1;
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}
