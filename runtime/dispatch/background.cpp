#include "runtime/dispatch/background.hpp"

#include <unistd.h>

#include <chrono>
#include <deque>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "core/process/lasting_site.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/dispatch/plan_cache.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::runtime {
namespace {

/// Needs Lock::Plans. A request stays in it until it is done, so that a forked child, which has no worker, finds it.
struct Queue {
  std::deque<std::weak_ptr<const PlanRequest>> requests;
  pid_t worker_in = 0;  ///< The process whose worker is running, if any.
};

void work_through_queue() {
  auto held = lock(Lock::Plans);
  auto& queue = immortal<Queue>();
  for (; !queue.requests.empty(); queue.requests.pop_front()) {
    std::shared_ptr<const PlanRequest> request = queue.requests.front().lock();
    if (request == nullptr) continue;
    held.unlock();
    try {
      static_cast<void>(plan_for(request->graph, request->settings, request->site));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the generic plan still serves.
    }
    request->has_ended.store(true, std::memory_order_release);
    request.reset();
    held.lock();
  }
  queue.worker_in = 0;
}

/// Returns whether there is work left.
bool start_worker_if_needed() {
  const auto held = lock(Lock::Plans);
  auto& queue = immortal<Queue>();
  if (queue.requests.empty() || queue.worker_in == getpid()) return !queue.requests.empty();
  try {
    std::thread(work_through_queue).detach();
    queue.worker_in = getpid();
  } catch (const std::system_error&) {  // No more threads can be started, so the generic plans stay.
    for (const auto& waiting : std::exchange(queue.requests, {})) {
      if (const auto request = waiting.lock()) request->has_ended = true;
    }
  }
  return !queue.requests.empty();
}

}  // namespace

bool PlanRequest::is_done() const {
  if (has_ended.load(std::memory_order_acquire)) return true;
  if (is_forked()) start_worker_if_needed();
  return false;
}

std::shared_ptr<const PlanRequest> request_plan(graph::Graph graph, const Settings& settings, detail::Site site) {
  if (compiler() == nullptr) return nullptr;
  auto request = std::make_shared<PlanRequest>();
  request->graph = std::move(graph);
  request->settings = settings;
  request->site = lasting(site);  // The caller may be a plug-in that is unloaded meanwhile.
  {
    const auto held = lock(Lock::Plans);
    immortal<Queue>().requests.push_back(request);
  }
  start_worker_if_needed();
  return request;
}

void finish_requests() {
  while (start_worker_if_needed()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace weft::runtime
