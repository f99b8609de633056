# Usage: sleef4.sh CMAKE CXX BUILD [CMAKE_OPTION...]
# With a stand-in for SLEEF 4, which has only the plain names, weft's build and its installed package both say why not.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

cmake=$1
export CXX=$2
"$CXX" -shared -fPIC -x c++ - -o libsleef.so <<<'extern "C" float Sleef_tanf1_u35purecfma(float x) { return x; }'
options=(-DSLEEF_LIBRARY="$scratch/libsleef.so" "${@:4}")
# CMake wraps its messages.
reason='weft needs SLEEF 3.*SLEEF[[:space:]]+4[[:space:]]+drops.*SLEEF_LIBRARY'

expect 1 "$reason" "$cmake" -S "$here/../.." -B library "${options[@]}"

mkdir package
cp "$3"/weft-config*.cmake "$here/../../cmake/sleef.cmake" package
expect 1 "$reason" "$cmake" -S "$here/../package/smallest" -B outside -Dweft_DIR="$scratch/package" "${options[@]}"
