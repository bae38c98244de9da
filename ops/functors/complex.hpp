// The parts of a complex number.
#pragma once

#include "ops/functors/signature.hpp"

#define REEL_COMPLEX_MAPS(X) \
  X(real, Real)              \
  X(imag, Imag)              \
  X(conj, Conj)

namespace reel::functor {

struct Real : Signature<1, complexes, Yields::real> {
  template <class V>
  static auto apply(V z) {
    return z.real();
  }
};

struct Imag : Signature<1, complexes, Yields::real> {
  template <class V>
  static auto apply(V z) {
    return z.imag();
  }
};

struct Conj : Signature<1, complexes> {
  template <class V>
  static V apply(V z) {
    return {z.real(), -z.imag()};
  }
};

}  // namespace reel::functor
