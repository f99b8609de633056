// Starting and ending MPI, and opening groups.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

#include <weft/error.hpp>
#include <weft/mpi.hpp>
#include <weft/settings.hpp>

#include "core/process/cpu_quota.hpp"
#include "core/process/lifetime.hpp"
#include "mpi/group.hpp"
#include "runtime/profile/session.hpp"

namespace weft::mpi {
namespace {

using Clock = std::chrono::steady_clock;

/// Needs lock_mpi.
struct Library {
  std::vector<Group*> groups;
  Group* whole_job = nullptr;
  int key = MPI_KEYVAL_INVALID;  ///< Under which a communicator has its group.
  int process_id = 0;
};

Library& library() { return runtime::immortal<Library>(); }

bool has_ended() {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  return is_finalized != 0;
}

/// Returns whether the other processes have heard by then.
bool leave_groups(Clock::time_point deadline) {
  const std::vector<Group*>& groups = library().groups;
  for (Group* group : groups) group->communicator().start_leaving();
  while (!std::ranges::all_of(groups, [](Group* group) { return group->communicator().has_agreed(); })) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

/// MPI_Finalize calls this first, whoever calls that.
int before_mpi_ends(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  const auto held = lock_mpi();
  profile::finish_session_of_settings();
  profile::job.write_trace = nullptr;
  leave_groups(Clock::time_point::max());
  return MPI_SUCCESS;
}

// After a failure the others may be in calls to MPI of their own, and never come. Without MPI_Finalize, mpirun ends
// them.
void end_mpi(int status, void* /*argument*/) {
  if (getpid() != library().process_id || is_in_statement() || has_ended()) return;
  const auto held = lock_mpi();
  if (status == 0 || leave_groups(Clock::now() + std::chrono::seconds(5))) MPI_Finalize();
}

void start_mpi() {
  if (has_ended()) throw DeviceError("mpi::world: MPI has ended, and cannot be started again");
  if (library().key != MPI_KEYVAL_INVALID) return;
  int is_started = 0;
  MPI_Initialized(&is_started);
  library().process_id = getpid();
  if (is_started == 0) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    on_exit(end_mpi, nullptr);
  }
  int ending = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_mpi_ends, &ending, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, ending, nullptr);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &library().key, nullptr);
}

/// Unless the user has chosen a number of threads, each process takes its share of the CPUs that it may run on.
void share_cores(MPI_Comm communicator) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int count = 0;
  MPI_Comm_size(host, &count);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(count);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, host);
  MPI_Comm_free(&host);
  const auto rivals = static_cast<int>(std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  }));
  const int available = runtime::available_cpus();
  const char* const chosen = secure_getenv("WEFT_NUM_THREADS");
  if (num_threads() != available || (chosen != nullptr && std::strtol(chosen, nullptr, 10) > 0)) return;
  const bool has_quota = available < CPU_COUNT(&own);  // That is for all processes of a container.
  set_num_threads(std::max(available / (has_quota ? count : std::max(rivals, 1)), 1));
}

void profile_together(Group& group) {
  library().whole_job = &group;
  profile::job.is_first = group.communicator().rank() == 0;
  profile::job.write_trace = [](profile::Snapshot& own, std::string_view path) {
    library().whole_job->write_trace(own, path);
  };
}

}  // namespace

Device world() { return device(MPI_COMM_WORLD); }

Device device(MPI_Comm communicator) {
  if (communicator == MPI_COMM_NULL) throw DeviceError("mpi::device: the communicator is MPI_COMM_NULL");
  const auto held = lock_mpi();
  start_mpi();
  Group* group = nullptr;
  int flag = 0;
  MPI_Comm_get_attr(communicator, library().key, static_cast<void*>(&group), &flag);
  if (flag != 0) return group->device();
  MPI_Comm_test_inter(communicator, &flag);
  if (flag != 0) throw DeviceError("mpi::device: an intercommunicator is no group");
  group = library().groups.emplace_back(new Group(communicator));
  MPI_Comm_set_attr(communicator, library().key, group);
  share_cores(communicator);
  int processes = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &processes);
  if (processes > 1 && processes == group->communicator().size() && library().whole_job == nullptr)
    profile_together(*group);
  return group->device();
}

int rank(Device group) { return group.is_group() ? Group::of(group).communicator().rank() : 0; }

int size(Device group) { return group.is_group() ? Group::of(group).communicator().size() : 1; }

Traffic traffic(Device group) {
  const auto held = lock_mpi();
  return group.is_group() ? Group::of(group).communicator().traffic() : Traffic();
}

}  // namespace weft::mpi
