#include "lam.h"

struct account {
    ptroff id;
    double balance;
    unsigned char grade;
    struct string *owner;
};

struct animal {
    void *methods;
    ptroff legs;
};

struct string *shout(struct string *text);
void **reverse_triple(void **triple);
struct union_exp *grow(struct union_exp *shape);
struct lam_list *with_total(struct lam_list *numbers);
struct lam_array *halves(struct lam_array *numbers);
struct account *successor(struct account *account);
ptroff legs_of(struct animal *animal);
struct lambda_exp *twice(struct lambda_exp *function);
void keep(struct lam_list *words);
struct lam_list *take_back(void);
