/* Calls a function that weft compiled ahead of time. The program links no LLVM. */

#include <math.h>
#include <stdio.h>

#include "kernels.h"

enum { ROWS = 5, COLUMNS = 768 };

static float x[ROWS][COLUMNS], gain[COLUMNS], y[ROWS][COLUMNS];

static double largest_error(void) {
  double largest = 0;
  for (int i = 0; i < ROWS; ++i) {
    double squares = 0;
    for (int j = 0; j < COLUMNS; ++j) squares += (double)x[i][j] * x[i][j];
    for (int j = 0; j < COLUMNS; ++j) {
      const double error = fabs(y[i][j] - x[i][j] / sqrt(squares / COLUMNS) * gain[j]);
      if (!(error <= largest)) largest = error;
    }
  }
  return largest;
}

int main(void) {
  for (int j = 0; j < COLUMNS; ++j) {
    gain[j] = 1 + (float)j / COLUMNS;
    for (int i = 0; i < ROWS; ++i) x[i][j] = (float)((i + 1) * j % 17 - 8);
  }

  const int64_t shape[] = {ROWS, COLUMNS};
  const weft_input x_array = {x, WEFT_FLOAT32, 2, shape};
  const weft_input gain_array = {gain, WEFT_FLOAT32, 1, &shape[1]};
  const weft_output y_array = {y, WEFT_FLOAT32, 2, shape};
  if (rms_norm(&x_array, &gain_array, &y_array) != WEFT_OK) {
    fprintf(stderr, "%s\n", weft_last_error());
    return 1;
  }
  printf("rms_norm of %d rows differs from a plain loop by at most %.1e\n", ROWS, largest_error());

  const weft_input short_gain = {gain, WEFT_FLOAT32, 1, &shape[0]};
  const int code = rms_norm(&x_array, &short_gain, &y_array);
  printf("a wrong shape returns %d: %s\n", code, weft_last_error());
  return largest_error() < 1e-5 && code == WEFT_SHAPE_ERROR ? 0 : 1;
}
