/* Twin of examples/spectral_norm.lam. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double entry(long row, long column) { return 1.0 / ((row + column) * (row + column + 1) / 2 + row + 1); }

static void multiply(long size, const double *v, double *product) {
    for (long i = 0; i < size; i++) {
        double sum = 0;
        for (long j = 0; j < size; j++) sum += entry(i, j) * v[j];
        product[i] = sum;
    }
}

static void multiply_transposed(long size, const double *v, double *product) {
    for (long i = 0; i < size; i++) {
        double sum = 0;
        for (long j = 0; j < size; j++) sum += entry(j, i) * v[j];
        product[i] = sum;
    }
}

static double dot(long size, const double *a, const double *b) {
    double sum = 0;
    for (long i = 0; i < size; i++) sum += a[i] * b[i];
    return sum;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long size = atol(argv[1]);
    double *u = calloc(size, sizeof *u), *v = calloc(size, sizeof *v), *between = calloc(size, sizeof *between);
    for (long i = 0; i < size; i++) u[i] = 1;
    for (int round = 0; round < 10; round++) {
        multiply(size, u, between);
        multiply_transposed(size, between, v);
        multiply(size, v, between);
        multiply_transposed(size, between, u);
    }
    printf("%.9f\n", sqrt(dot(size, u, v) / dot(size, v, v)));
}
