/* Solving with a symmetric positive definite matrix, of which only the lower triangle is used. */
#ifndef SPKV_BASE_CHOLESKY_H
#define SPKV_BASE_CHOLESKY_H

/* Replaces the `size` x `size` matrix by L, where the matrix is L times its transpose. */
void spkv_cholesky(double *matrix, int size);
/* These replace `x` by its product with the inverse of L, or of L's transpose. */
void spkv_solve_lower(const double *lower, int size, double *x);
void spkv_solve_upper(const double *lower, int size, double *x);

#endif
