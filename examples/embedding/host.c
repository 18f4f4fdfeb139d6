/* Prints the three commonest words of its input, which the Lam library in tally.lam counts. */
#include <stdio.h>

#include "tally.h"

/* The collector does not look in C's globals, so what this holds must be retained. */
static void *words;

int main(void) {
    words = lam_retain(tally_new());
    char line[4096];
    while (fgets(line, sizeof line, stdin)) tally_add(words, line);

    for (struct lam_list *rest = tally_top(words, 3); rest; rest = rest->tail) {
        void **pair = rest->head;
        struct string *word = pair[0];
        printf("%.*s %ld\n", word->len, word->data, (long)(ptroff)pair[1]);
    }
    lam_release(words);
    return 0;
}
