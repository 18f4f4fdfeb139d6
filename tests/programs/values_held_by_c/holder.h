#include "lam.h"

/* Each makes strings that only its own variables refer to, and calls Lam code that collects. */
struct string *join_around_callback(void (*callback)(void));
struct string *join_around_closure(struct lambda_exp *closure);
struct string *join_around_method(void *object);

/* A closure whose function is C's, and collects. */
struct lambda_exp *make_shouter(void);

/* Collects many times over, with no callback. */
void churn(void);

/* Calls `callback` several times. Each time it calls `give_up`, which leaves it by `longjmp`. */
struct string *join_around_jumps(void (*callback)(void));
void give_up(void);

/* Has a timer call `handler` often, until it is stopped. */
void start_timer(void (*handler)(int));
void stop_timer(void);
