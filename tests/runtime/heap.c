/* Allocates as generated code does, and checks what lives, what dies, and how large the heap gets. */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define MIB (1 << 20)

static void *global, *ballast;

GATE(new_cell(size_t size), lam_new(size))
GATE(new_plain(size_t size), lam_new_plain(size))
GATE(new_string(ptroff length), lam_new_string(length))
GATE(new_array(ptroff length, size_t size, int holds_pointers), lam_new_array(length, size, holds_pointers))
GATE(new_zeroed(ptroff count, size_t size, int holds_pointers), lam_new_zeroed(count, size, holds_pointers))

/* Cleared room for pointers. Like generated code's cells, and unlike C's, it is not watched. */
static void *new_slots(ptroff count) { return lam_array_elements(new_array(count, sizeof(void *), 1)); }

static void *finalize_rooted(void *object, void *closure) {
    void **roots = lam_get_roots();
    roots[0] = object;
    roots[1] = closure;
    lam_set_roots(roots + 2);
    lam_finalize(object, closure);
    return NULL;
}

GATE(finalize(void *object, void *closure), finalize_rooted(object, closure))

static uint64_t next_random(void) {
    static ptroff state;
    return (uint64_t)lam_hash_word(0, ++state);
}

static NOINLINE void churn(size_t bytes) {
    for (size_t done = 0; done < bytes; done += 48) {
        memset(new_cell(16), 0, 16);
        memset(new_plain(32), 0xee, 32);
    }
}

static NOINLINE struct lam_list *count_down(ptroff from) {
    struct lam_list *list = NULL;
    for (ptroff n = 1; n <= from; n++) {
        struct lam_list *link = new_cell(sizeof *link);
        *link = (struct lam_list){(void *)n, list};
        list = link;
    }
    return list;
}

static void check_count_down(const struct lam_list *list, ptroff from) {
    for (; from; from--, list = list->tail) CHECK((ptroff)list->head == from);
    CHECK(!list);
}

/* ---- What must live ---- */

/* Holds its own number, then pointers to other nodes, each beside that node's number. */
struct node {
    ptroff number, links;
    struct {
        struct node *node;
        ptroff number;
    } link[];
};

static void link_to(struct node *from, struct node *to) {
    size_t at = next_random() % (size_t)from->links;
    from->link[at].node = to;
    from->link[at].number = to->number;
    lam_touch(&from->link[at].node);
}

/* Rewires a graph of cells of all sizes, so that old cells keep getting the only pointers to young ones. */
static void graph(void) {
    enum { ROOTS = 64 };
    struct node **roots = global = new_slots(ROOTS);
    for (ptroff number = 1; number <= 60000; number++) {
        ptroff links = 1 + (ptroff)(next_random() % (number % 200 ? number % 10 ? 6 : 100 : 5000));
        struct node *fresh = new_slots(2 + 2 * links);
        *fresh = (struct node){number, links};
        struct node **root = &roots[next_random() % ROOTS], *node = *root;
        if (!node || number % 7 == 0) {
            if (node && number % 3) link_to(fresh, node);
            *root = fresh;
            lam_touch(root);
            continue;
        }
        for (ptroff i = 0; i < node->links; i++) {
            CHECK(!node->link[i].node || node->link[i].node->number == node->link[i].number);
            if (node->link[i].node && next_random() % 2) node = node->link[i].node, i = -1;
        }
        link_to(node, fresh);
    }
}

/* The process's time includes that of threads which have ended. */
static int has_had_helper(void) {
    struct timespec own, all;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return all.tv_sec > own.tv_sec || (all.tv_sec == own.tv_sec && all.tv_nsec > own.tv_nsec);
}

enum { LISTS = 50000, LIST_LENGTH = 100 };

/* Swaps 80 MB of lists about, and now and then makes one anew. A collection of so much lets the program go on, so a
   list is often moved from where the marker has yet to come to where it has been. */
static void shuffle_lists(int swaps) {
    struct lam_list **lists = ballast;
    for (int i = 0; i < swaps; i++) {
        struct lam_list **one = &lists[next_random() % LISTS], **other = &lists[next_random() % LISTS];
        struct lam_list *moved = *one;
        *one = i % 4 ? *other : count_down(LIST_LENGTH);
        *other = moved;
        lam_touch(one);
        lam_touch(other);
    }
    for (int i = 0; i < LISTS; i++) check_count_down(lists[i], LIST_LENGTH);
}

static void make_lists(void) {
    struct lam_list **lists = ballast = new_slots(LISTS);
    for (int i = 0; i < LISTS; i++) {
        lists[i] = count_down(LIST_LENGTH);
        lam_touch(&lists[i]);
    }
}

static void large_heap(void) {
    make_lists();
    shuffle_lists(800000);
    graph();
    CHECK(lam_heap_size() < 400 * MIB);
    printf("%s", has_had_helper() ? "helped" : "alone");
}

/* Replaces small cells at random, so that no block ever empties. Each holds the only pointer to its number. */
static void scattered_survivors(void) {
    enum { CELLS = 500000 };
    void ***cells = ballast = new_slots(CELLS);
    for (ptroff n = 0; n < 24 * CELLS; n++) {
        ptroff at = n < CELLS ? n : (ptroff)(next_random() % CELLS);
        ptroff *number = n < CELLS ? new_plain(sizeof *number) : cells[at][0];
        if (n < CELLS) *number = at;
        CHECK(*number == at);
        void **cell = memset(new_cell(48), 0, 48);
        cell[0] = number;
        if (n >= CELLS) cells[at][0] = NULL;
        cells[at] = cell;
        lam_touch(&cells[at]);
    }
    CHECK(lam_heap_size() < 110 * MIB);
}

/* The process ends when its last thread does. */
static void leaves_main_thread(void) {
    make_lists();
    pthread_exit(NULL);
}

/* Some of the children start in the middle of a collection. */
static void forks(void) {
    make_lists();
    for (int round = 0; round < 6; round++) {
        shuffle_lists(40000);
        pid_t child = fork();
        if (!child) {
            shuffle_lists(200000);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* Each phase leaves one cell in 64 alive, of a size that no later phase wants. The blocks must serve all the same. */
static void sparse_blocks(void) {
    enum { PHASES = 24, KEEP = 64, PHASE_BYTES = STRESSED_TEST ? MIB : 4 * MIB };
    for (ptroff phase = 1; phase <= PHASES; phase++) {
        ptroff length = phase <= 15 ? 2 * phase : 32 + 8 * (phase - 15), count = PHASE_BYTES / 8 / length;
        void ***all = new_slots(count);
        for (ptroff i = 0; i < count; i++) {
            all[i] = new_slots(length);
            lam_touch(&all[i]);
            all[i][0] = (void *)length;
        }
        for (ptroff i = 0; i < count; i += KEEP) {
            /* The pointer to the next is in the last word, and the pointer from the one before is to the first. */
            all[i][length - 1] = ballast;
            lam_touch(&all[i][length - 1]);
            ballast = all[i];
        }
        CHECK(lam_heap_size() < 32 * MIB);
    }
    graph();
    ptroff longest = INTPTR_MAX, survivors = 0;
    for (void **cell = ballast; cell; cell = cell[longest - 1], survivors++) {
        CHECK((ptroff)cell[0] <= longest && ((ptroff *)cell)[-1] == (ptroff)cell[0]);
        longest = (ptroff)cell[0];
    }
    CHECK(longest == 2 && survivors > PHASE_BYTES / 8 / KEEP);
}

/* The same with phases large enough for the helper. No gaps can be used while it traces, so the program must wait. */
static void sparse_blocks_in_large_heap(void) {
    for (ptroff phase = 1; phase <= 15; phase++) {
        ptroff count = 24 * MIB / 16 / phase;
        void **all = new_slots(count);
        for (ptroff i = 0; i < count; i++) {
            all[i] = new_plain(16 * (size_t)phase);
            lam_touch(&all[i]);
        }
        for (ptroff i = 0; i < count; i += 64) ballast = lam_list_prepend(all[i], ballast);
    }
    CHECK(lam_heap_size() < 200 * MIB);
}

static void every_size(void) {
    struct lam_list *strings = NULL;
    for (ptroff length = 0; length < 70000; length += 1 + length / 50) {
        struct lam_string *s = new_string(length);
        memset(s->data, (int)length, (uint32_t)length);
        strings = lam_list_prepend(s, strings);
        struct lam_array *array = new_array(length, 1, length % 2);
        char *elements = lam_array_elements(array);
        CHECK(array->length == length);
        for (ptroff i = 0; i < length; i++) CHECK(!elements[i]);
        memset(elements, 0xee, (uint32_t)length);
    }
    lam_collect();
    for (; strings; strings = strings->tail) {
        struct lam_string *s = strings->head;
        for (int i = 0; i < s->len; i++) CHECK(s->data[i] == (char)s->len);
    }
}

static NOINLINE void keep_ends_of_arrays(void) {
    for (ptroff length = 1; length < 20000; length = 2 * length + 1) {
        ptroff *elements = lam_array_elements(new_array(length, sizeof(ptroff), 0));
        elements[length - 1] = 42;
        global = lam_list_prepend(elements + length, global);
    }
}

static void interior_pointers(void) {
    keep_ends_of_arrays();
    lam_collect();
    churn(4 * MIB);
    for (struct lam_list *ends = global; ends; ends = ends->tail) CHECK(((ptroff *)ends->head)[-1] == 42);
}

static void copied_range(void) {
    enum { LENGTH = 5000 };
    void **old = lam_array_elements(new_array(LENGTH, sizeof(void *), 1));
    lam_collect();
    void **young = malloc(100 * sizeof *young);
    for (int i = 0; i < 100; i++) young[i] = lam_retain(count_down(i));
    memcpy(old + 1001, young, 100 * sizeof *young);
    lam_touch_range(old + 1001, 100 * sizeof *young);
    for (int i = 0; i < 100; i++) lam_release(young[i]);
    churn(4 * MIB);
    for (int i = 0; i < 100; i++) check_count_down(old[1001 + i], i);
}

static void retained_values(void) {
    enum { COUNT = 3000 };
    struct lam_list **hidden = malloc(COUNT * sizeof *hidden);
    for (int i = 0; i < COUNT; i++) hidden[i] = lam_retain(lam_retain(count_down(3)));
    for (int i = 0; i < COUNT; i++) lam_release(hidden[i]);
    for (int i = 0; i < COUNT; i++)
        if (i % 10) lam_release(hidden[i]);
    lam_collect();
    churn(4 * MIB);
    for (int i = 0; i < COUNT; i += 10) check_count_down(hidden[i], 3);
}

static NOINLINE ptroff descend(ptroff depth) {
    if (!depth) return 0;
    double *box = lam_float_box((double)depth);
    ptroff below = descend(depth - 1);
    CHECK(*box == (double)depth);
    return *lam_float_box((double)below) == (double)below ? below + 1 : 0;
}

static void deep_stack(void) { CHECK(descend(1000000) == 1000000); }

static NOINLINE void store_without_touch(int index) { ((void **)global)[index] = count_down(5); }

static void store_untouched_in(void *slots) {
    global = slots;
    for (int round = 1; round < 20; round++) {
        lam_collect();
        store_without_touch(500 * round);
        churn(STRESSED_TEST ? 4096 : 10 * MIB);
        check_count_down(((void **)global)[500 * round], 5);
    }
}

static void untouched_stores(void) { store_untouched_in(new_slots(10000)); }

static void stores_from_c(void) {
    store_untouched_in(lam_allocate(10000 * sizeof(void *)));
    store_untouched_in(lam_array_elements(lam_array_make(10000, sizeof(void *), 1)));

    struct lam_list *first = lam_list_prepend(NULL, NULL);
    void **tuple = lam_tuple_make(2, (void *[]){NULL, NULL});
    lam_collect();
    first->tail = count_down(5);
    tuple[1] = count_down(5);
    churn(STRESSED_TEST ? 4096 : 10 * MIB);
    check_count_down(first->tail, 5);
    check_count_down(tuple[1], 5);
}

/* Builds a list front to back as generated code does, with collections between making a cell and filling its tail. */
static void cells_in_hand(void) {
    struct lam_caller caller = lam_enter();
    void **roots = lam_get_roots(), **hole = &roots[0];
    *hole = NULL;
    for (ptroff n = 200000; n; n--) {
        roots[1] = hole;
        for (int i = 0; n % 20000 == 0 && i < 100000; i++) memset(lam_make_plain(32, roots + 2), 0xee, 32);
        struct lam_list *cell = *hole = lam_make(sizeof *cell, roots + 2);
        *cell = (struct lam_list){(void *)n, NULL};
        hole = &cell->tail;
    }
    check_count_down(roots[0], 200000);
    lam_leave(caller);
}

/* The second allocation has not been told where the roots end. */
GATE(new_two_strings(void), (lam_new_string(1), lam_new_string(1)))

static void allocates_twice(void) { new_two_strings(); }

/* Cards 4 GiB apart share a flag. The array's pages are never written, so it takes little memory. */
static void beyond_four_gibibytes(void) {
    void *volatile spacer = new_zeroed(4100, MIB, 0);
    global = new_slots(1000000);
    CHECK((uintptr_t)global > (uintptr_t)spacer);
    lam_collect();
    for (int i = 0; i < 1000000; i += 1000) {
        store_without_touch(i);
        lam_touch((void **)global + i);
    }
    churn(1000 * MIB);
    for (int i = 0; i < 1000000; i += 1000) check_count_down(((void **)global)[i], 5);
}

/* ---- What must die ---- */

static void stays_small(void) {
    global = count_down(1000);
    for (int round = 0; round < 200; round++) {
        check_count_down(count_down(100000), 100000);
        memset(((struct lam_string *)new_string(MIB))->data, 1, MIB);
        CHECK(lam_heap_size() < 24 * MIB);
    }
    check_count_down(global, 1000);
    CHECK(!has_had_helper());
}

static NOINLINE void fill_global(void) { global = new_array(64 * MIB, 1, 0); }

static void shrinks(void) {
    fill_global();
    lam_collect();
    CHECK(lam_heap_size() > 64 * MIB);
    global = NULL;
    lam_collect();
    CHECK(lam_heap_size() < MIB);
}

static void exhausts_memory(void) {
    puts("before");
    for (;;) global = lam_list_prepend(new_string(1000), global);
}

static void absurd_array(void) { new_array(INTPTR_MAX / 4, 8, 0); }

/* ---- Finalizers ---- */

static ptroff finalized;

static void *finalize_list(void *captured, void *object) {
    check_count_down(object, 2);
    CHECK(!captured || captured == object);
    finalized++;
    return NULL;
}

static NOINLINE void *open_handle(int captures) {
    void *object = count_down(2);
    finalize(object, lam_closure_make((void (*)(void))finalize_list, captures ? object : NULL));
    return object;
}

/* A stale word in these frames, which are C's, may keep a few objects. So counts have some slack. */
static void finalizers(void) {
    static struct lam_list constant;
    struct lambda_exp *closure = lam_closure_make((void (*)(void))finalize_list, NULL);
    finalize(NULL, closure);
    finalize(&constant, closure);
    for (int i = 0; i < 40; i++) {
        void *object = open_handle(i % 2);
        finalize(object, closure);
        global = lam_list_prepend(object, global);
    }
    lam_collect();
    CHECK(finalized == 0);
    for (struct lam_list *list = global; list; list = list->tail) list->head = NULL;
    churn(STRESSED_TEST ? MIB : 64 * MIB);
    CHECK(finalized == 0);
    lam_collect();
    CHECK(finalized >= 74 && finalized <= 80);
}

static void many_handles(void) {
    for (ptroff opened = 1; opened <= 20000; opened++) {
        open_handle(0);
        CHECK(opened - finalized < 500);
    }
}

int main(int argc, char **argv) {
    static const struct lam_root roots[] = {{&global, sizeof global}, {&ballast, sizeof ballast}, {0}};
    static const struct lam_program program = {.roots = roots};
    static const struct test_case cases[] = {
        CASE(graph),         CASE(every_size),       CASE(interior_pointers), CASE(copied_range), CASE(retained_values),
        CASE(deep_stack),    CASE(untouched_stores), CASE(stores_from_c),     CASE(stays_small),  CASE(shrinks),
        CASE(absurd_array),  CASE(exhausts_memory),  CASE(finalizers),        CASE(many_handles), CASE(cells_in_hand),
        CASE(allocates_twice), CASE(beyond_four_gibibytes), CASE(large_heap), CASE(forks), CASE(sparse_blocks),
        CASE(sparse_blocks_in_large_heap), CASE(scattered_survivors), CASE(leaves_main_thread), {0}};
    return run_case(&program, cases, argc, argv);
}
