/* Twin of matrix_multiply.lam. */
#include <stdio.h>
#include <stdlib.h>

static double **zeros(long size) {
    double **m = calloc(size, sizeof *m);
    for (long i = 0; i < size; i++) m[i] = calloc(size, sizeof **m);
    return m;
}

static double **generate(long size, long seed) {
    double **m = zeros(size);
    for (long i = 0; i < size; i++)
        for (long j = 0; j < size; j++) m[i][j] = (i * seed + j * 3) % 17 / 8.0;
    return m;
}

static double **multiply(long size, double **a, double **b) {
    double **product = zeros(size);
    for (long i = 0; i < size; i++) {
        double *row = product[i];
        for (long k = 0; k < size; k++) {
            double factor = a[i][k];
            const double *other = b[k];
            for (long j = 0; j < size; j++) row[j] += factor * other[j];
        }
    }
    return product;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long size = atol(argv[1]);
    double **product = multiply(size, generate(size, 5), generate(size, 7));
    double total = 0;
    for (long i = 0; i < size; i++)
        for (long j = 0; j < size; j++) total += product[i][j];
    printf("%.3f\n", total);
}
