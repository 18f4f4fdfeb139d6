/* Twin of edit_distance.lam. */
#include <stdio.h>
#include <stdlib.h>

static char *random_bases(long length, long seed) {
    char *text = malloc(length);
    for (long i = 0; i < length; i++) {
        seed = seed * 48271 % 2147483647;
        text[i] = "ACGT"[seed % 4];
    }
    return text;
}

static long min(long a, long b) { return b < a ? b : a; }

static long distance(const char *a, long height, const char *b, long width) {
    long *above = calloc(width + 1, sizeof *above), *row = calloc(width + 1, sizeof *row);
    for (long j = 0; j <= width; j++) above[j] = j;
    for (long i = 0; i < height; i++) {
        row[0] = i + 1;
        for (long j = 0; j < width; j++) {
            long replace = above[j] + (a[i] != b[j]);
            row[j + 1] = min(min(above[j + 1] + 1, replace), row[j] + 1);
        }
        long *held = above;
        above = row;
        row = held;
    }
    return above[width];
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long length = atol(argv[1]);
    printf("%ld\n", distance(random_bases(length, 1), length, random_bases(length, 2), length));
}
