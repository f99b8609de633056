#include "fft/routines.hpp"

#include <weft/call.hpp>
#include <weft/creation.hpp>

#include "fft/gpu_transforms.hpp"
#include "fft/transforms.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::fft::routines {
namespace {

using detail::extents_of;

constexpr int cost = 15;

template <class Body>
void for_precision(CallInputs inputs, const Body& body) {
  real_dtype(inputs[0].dtype) == DType::Float32 ? body(float{}) : body(double{});
}

/// Its body takes the transformed axis and all those after it.
template <Direction direction, int rank>
constexpr CallDefinition complex_transform(std::string_view name) {
  constexpr Direction opposite = direction == Direction::Forward ? Direction::Backward : Direction::Forward;
  return {
      .name = name,
      .ranks = {rank},
      .shapes = [](CallInputs inputs,
                   std::span<CallArray> results) { results[0] = {.dtype = inputs[0].dtype, .shape = inputs[0].shape}; },
      .cpu =
          [](CallInputs inputs, CallResults results) {
            for_precision(inputs, [&]<class Real>(Real) {
              const std::int64_t length = inputs[0].shape[0];
              transform_columns(direction, inputs[0].as<std::complex<Real>>().data(),
                                results[0].as<std::complex<Real>>().data(), length, inputs[0].size / length);
            });
          },
      .gpu = gpu_body<direction>,
      .gradient =
          [](const CallGradient& wanted) {
            return along(opposite, wanted.cotangent, extents_of(wanted.cotangent).size() - rank);
          },
      .cost = cost,
      .never_throws = true};
}

const Call forward[] = {Call(complex_transform<Direction::Forward, 1>("fft.forward")),
                        Call(complex_transform<Direction::Forward, 2>("fft.forward_2")),
                        Call(complex_transform<Direction::Forward, 3>("fft.forward_3"))};
const Call backward[] = {Call(complex_transform<Direction::Backward, 1>("fft.backward")),
                         Call(complex_transform<Direction::Backward, 2>("fft.backward_2")),
                         Call(complex_transform<Direction::Backward, 3>("fft.backward_3"))};

/// That for each frequency which also stands for its negative, and 1 for the others.
AnyLazy for_paired_frequencies(double weight, std::int64_t length, DType dtype) {
  const auto frequencies = arange(length / 2 + 1);
  return astype(where(frequencies == 0 || frequencies * 2 == length, 1.0, weight), real_dtype(dtype));
}

const Call real_forward({.name = "fft.from_real",
                         .ranks = {1},
                         .shapes =
                             [](CallInputs inputs, std::span<CallArray> results) {
                               results[0] = {.dtype = complex_dtype(inputs[0].dtype), .shape = inputs[0].size / 2 + 1};
                             },
                         .cpu =
                             [](CallInputs inputs, CallResults results) {
                               for_precision(inputs, [&]<class Real>(Real) {
                                 transform_from_real(inputs[0].as<Real>().data(),
                                                     results[0].as<std::complex<Real>>().data(), inputs[0].size);
                               });
                             },
                         .gpu = gpu_body<Direction::FromReal>,
                         .gradient =
                             [](const CallGradient& wanted) {
                               const std::int64_t length = extents_of(wanted.inputs[0]).back();
                               return to_real(scaled(wanted.cotangent,
                                                     for_paired_frequencies(0.5, length, wanted.cotangent.dtype())),
                                              length);
                             },
                         .cost = cost,
                         .never_throws = true});

template <int parity>
constexpr CallDefinition real_backward(std::string_view name) {
  return {.name = name,
          .ranks = {1},
          .shapes =
              [](CallInputs inputs, std::span<CallArray> results) {
                results[0] = {.dtype = real_dtype(inputs[0].dtype), .shape = 2 * (inputs[0].size - 1) + parity};
              },
          .cpu =
              [](CallInputs inputs, CallResults results) {
                for_precision(inputs, [&]<class Real>(Real) {
                  transform_to_real(inputs[0].as<std::complex<Real>>().data(), results[0].as<Real>().data(),
                                    results[0].size);
                });
              },
          .gpu = gpu_body<Direction::ToReal>,
          .gradient =
              [](const CallGradient& wanted) {
                return scaled(from_real(wanted.cotangent),
                              for_paired_frequencies(2, extents_of(wanted.cotangent).back(), wanted.cotangent.dtype()));
              },
          .cost = cost,
          .never_throws = true};
}

const Call to_even(real_backward<0>("fft.to_even")), to_odd(real_backward<1>("fft.to_odd"));

}  // namespace

AnyLazy along(Direction direction, const AnyLazy& z, std::size_t axis) {
  const Shape& shape = extents_of(z);
  const std::size_t later = shape.size() - 1 - axis;
  if (later < std::size(forward)) return (direction == Direction::Forward ? forward : backward)[later]({z})[0];
  return reshape(
      along(direction, AnyLazy(detail::regrouped(node_of(z), axis + 1, later, shape.size_from(axis + 1))), axis),
      shape);
}

AnyLazy from_real(const AnyLazy& x) { return real_forward({x})[0]; }

AnyLazy to_real(const AnyLazy& z, std::int64_t length) { return (length % 2 == 0 ? to_even : to_odd)({z})[0]; }

AnyLazy scaled(const AnyLazy& x, const AnyLazy& factor) {
  return is_complex(x.dtype()) ? make_complex(real(x) * factor, imag(x) * factor) : x * factor;
}

}  // namespace weft::fft::routines
