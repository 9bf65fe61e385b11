#include "base/cholesky.h"

#include <math.h>

void spkv_cholesky(double *matrix, int size) {
    for (int i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (int j = 0; j <= i; j++) {
            const double *above = matrix + j * size;
            for (int k = 0; k < j; k++) row[j] -= row[k] * above[k];
            row[j] = i == j ? sqrt(row[j]) : row[j] / above[j];
        }
    }
}

void spkv_solve_lower(const double *lower, int size, double *x) {
    for (int i = 0; i < size; i++) {
        for (int k = 0; k < i; k++) x[i] -= lower[i * size + k] * x[k];
        x[i] /= lower[i * size + i];
    }
}

void spkv_solve_upper(const double *lower, int size, double *x) {
    for (int i = size - 1; i >= 0; i--) {
        for (int k = i + 1; k < size; k++) x[i] -= lower[k * size + i] * x[k];
        x[i] /= lower[i * size + i];
    }
}
