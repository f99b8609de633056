#pragma once

// A group of MPI processes as a device. It needs the library weft::mpi, and <weft/weft.hpp> leaves it out.

#include <mpi.h>

#include <cstdint>
#include <type_traits>

#include <weft/any_tensor.hpp>
#include <weft/slice.hpp>
#include <weft/tensor.hpp>
#include <weft/view.hpp>

namespace weft {
namespace detail {

NodeRef place_on_group(const Argument& source, Device group, SplitAxis split, Site site);
NodeRef local_part(const Node& stored);
Slice local_range(const Node& stored);

}  // namespace detail

namespace mpi {

/// Each process holds all of the tensor.
inline constexpr SplitAxis replicated{SplitAxis::none};

/// All the processes of the job, or without `mpirun` just this one. It starts MPI unless the program has, and then ends
/// it at exit. Every process must call it.
[[nodiscard]] Device world();
/// The processes of a communicator, each of which must call it. weft sends its messages through a duplicate.
[[nodiscard]] Device device(MPI_Comm communicator);

/// This process's number in a group, and how many there are. Any other device counts as a group of one.
[[nodiscard]] int rank(Device group);
[[nodiscard]] int size(Device group);

/// What this process has done for a group's statements so far.
struct Traffic {
  std::int64_t messages = 0, bytes = 0;  ///< Of elements that it sent.
  std::int64_t rounds = 0;               ///< How often it met all the others.
};
[[nodiscard]] Traffic traffic(Device group);

/// As `x.to(group)`, but split along another axis, or replicated. `x` may be on that group already.
template <Expression X>
[[nodiscard]] auto place(const X& x, Device group, SplitAxis split, detail::Site site = detail::Site::current()) {
  return Tensor<element_t<X>>(detail::place_on_group(x, group, split, site));
}

[[nodiscard]] inline AnyTensor place(const AnyTensor& x, Device group, SplitAxis split,
                                     detail::Site site = detail::Site::current()) {
  return AnyTensor(detail::place_on_group(x, group, split, site));
}

/// The elements of a tensor or a view that this process holds, in the host's memory. Off a group, that is all of them.
/// Throws DeviceError for a view whose elements here are no slice of it.
template <class T>
[[nodiscard]] View<T> local(Tensor<T>& x) {
  return View<T>(detail::local_part(*node_of(x)));
}
template <class T>
[[nodiscard]] View<const T> local(const Tensor<T>& x) {
  return View<const T>(detail::local_part(*node_of(x)));
}
template <class T>
[[nodiscard]] View<T> local(const View<T>& x) {
  return View<T>(detail::local_part(*node_of(x)));
}
[[nodiscard]] inline AnyTensor local(const AnyTensor& x) { return AnyTensor(detail::local_part(*node_of(x))); }

/// Where those lie along the axis that is split.
template <class X>
[[nodiscard]] auto local_rows(const X& x) -> decltype(static_cast<void>(local(x)), Slice()) {
  return detail::local_range(*node_of(x));
}

}  // namespace mpi
}  // namespace weft
