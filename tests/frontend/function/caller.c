/* Calls the two libraries that c_call_test.cpp writes. Each check returns 0, or the line of its first failure. */

#include <string.h>

#include "first.h"
#include "second.h"

#define EXPECT(condition) \
  if (!(condition)) return __LINE__

static const int64_t two_by_three[] = {2, 3}, three[] = {3}, two[] = {2};
static const float matrix[] = {1, 2, 3, 4, 5, 6}, row[] = {10, 20, 30};

int check_two_libraries(void) {
  static const float sums[] = {11, 22, 33, 14, 25, 36};
  float added[6], largest[2];
  int64_t places[2];
  const weft_input x = {matrix, WEFT_FLOAT32, 2, two_by_three}, y = {row, WEFT_FLOAT32, 1, three};
  const weft_input between = {added, WEFT_FLOAT32, 2, two_by_three};
  const weft_output out = {added, WEFT_FLOAT32, 2, two_by_three};
  const weft_output values = {largest, WEFT_FLOAT32, 1, two}, indices = {places, WEFT_INT64, 1, two};
  EXPECT(add_row(&x, &y, &out) == WEFT_OK);
  EXPECT(memcmp(added, sums, sizeof sums) == 0);
  EXPECT(peaks(&between, &values, &indices) == WEFT_OK);
  EXPECT(largest[0] == 33 && largest[1] == 36 && places[0] == 2 && places[1] == 2);
  return 0;
}

static int fails_with(int code, int expected, const char* part) {
  return code == expected && strstr(weft_last_error(), "add_row") && strstr(weft_last_error(), part);
}

int check_bad_arguments(void) {
  static const int64_t negative[] = {-2, 3}, three_by_two[] = {3, 2};
  static const float untouched[6] = {0};
  float result[6] = {0};
  const weft_input x = {matrix, WEFT_FLOAT32, 2, two_by_three}, y = {row, WEFT_FLOAT32, 1, three};
  const weft_output out = {result, WEFT_FLOAT32, 2, two_by_three};
  const struct {
    weft_input array;
    int code;
    const char* part;
  } cases[] = {
      {{matrix, WEFT_FLOAT32, 2, three_by_two}, WEFT_SHAPE_ERROR, "(3, 2)"},
      {{matrix, WEFT_FLOAT32, 1, three}, WEFT_SHAPE_ERROR, "(3,)"},
      {{matrix, WEFT_FLOAT32, -1, three}, WEFT_SHAPE_ERROR, "rank -1"},
      {{matrix, WEFT_FLOAT32, 1000, three}, WEFT_SHAPE_ERROR, "rank 1000"},
      {{matrix, WEFT_FLOAT32, 2, negative}, WEFT_SHAPE_ERROR, "negative"},
      {{matrix, WEFT_FLOAT32, 2, NULL}, WEFT_SHAPE_ERROR, "null shape"},
      {{matrix, WEFT_INT32, 2, two_by_three}, WEFT_TYPE_ERROR, "int32"},
      {{matrix, 99, 2, two_by_three}, WEFT_TYPE_ERROR, "dtype 99"},
      {{NULL, WEFT_FLOAT32, 2, two_by_three}, WEFT_OTHER_ERROR, "null data"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    const weft_input* const bad = &cases[i].array;
    const weft_output bad_out = {bad->data ? result : NULL, bad->dtype, bad->rank, bad->shape};
    EXPECT(fails_with(add_row(bad, &y, &out), cases[i].code, cases[i].part) && strstr(weft_last_error(), "input 0"));
    EXPECT(fails_with(add_row(&x, &y, &bad_out), cases[i].code, cases[i].part) &&
           strstr(weft_last_error(), "output 0"));
  }
  EXPECT(fails_with(add_row(&x, NULL, &out), WEFT_OTHER_ERROR, "input 1 is null"));
  EXPECT(fails_with(add_row(&x, &y, NULL), WEFT_OTHER_ERROR, "output 0 is null"));
  EXPECT(memcmp(result, untouched, sizeof result) == 0);
  EXPECT(add_row(&x, &y, &out) == WEFT_OK);
  return 0;
}

int check_picking(void) {
  static const uint16_t half_two = 0x4000;
  static const float expected[] = {10, 12, 2, 4};
  int32_t ids[] = {-1, 0};
  float picked[4];
  const weft_input z = {matrix, WEFT_COMPLEX64, 1, three}, indices = {ids, WEFT_INT32, 1, two};
  const weft_input gain = {&half_two, WEFT_FLOAT16, 0, NULL};
  const weft_output out = {picked, WEFT_COMPLEX64, 1, two};
  EXPECT(pick_scaled(&z, &indices, &gain, &out) == WEFT_OK);
  ids[0] = 1;
  ids[1] = 3;
  EXPECT(pick_scaled(&z, &indices, &gain, &out) == WEFT_INDEX_ERROR && strstr(weft_last_error(), "index 3"));
  EXPECT(memcmp(picked, expected, sizeof expected) == 0);
  return 0;
}

int check_empty_batch(void) {
  static const int64_t none_by_three[] = {0, 3};
  const weft_input x = {NULL, WEFT_FLOAT32, 2, none_by_three}, y = {row, WEFT_FLOAT32, 1, three};
  const weft_output out = {NULL, WEFT_FLOAT32, 2, none_by_three};
  EXPECT(add_row(&x, &y, &out) == WEFT_OK);
  return 0;
}

int check_in_place(void) {
  enum { count = 1000 };
  static const int64_t shape[] = {count};
  int32_t numbers[count + 1];
  for (int shift = 0; shift < 2; ++shift) {
    const weft_input x = {numbers, WEFT_INT32, 1, shape};
    const weft_output out = {numbers + shift, WEFT_INT32, 1, shape};
    for (int i = 0; i < count; ++i) numbers[i] = i;
    EXPECT(reversed(&x, &out) == WEFT_OK);
    for (int i = 0; i < count; ++i) EXPECT(numbers[i + shift] == count - 1 - i);
  }
  return 0;
}

int call_layer(const float* x, int64_t batch, float* y) {
  const int64_t from[] = {batch, 8}, to[] = {batch, 5};
  const weft_input in = {x, WEFT_FLOAT32, 2, from};
  const weft_output out = {y, WEFT_FLOAT32, 2, to};
  return layer(&in, &out);
}
