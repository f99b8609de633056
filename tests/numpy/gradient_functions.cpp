// Gradients, through the public functions.

#include "tests/numpy/script.hpp"

namespace weft::script {

void add_gradient_functions(Functions& functions) {
  functions.insert({
      FUNCTION(vjp, vjp(array(v.at(0)), array(v.at(1)), arrays(v.at(2)), allow_unused)),
      FUNCTION(detach, detach(array(v.at(0)))),
  });
}

}  // namespace weft::script
