/* Allocates as generated code does, and checks what lives, what dies, and how large the heap gets. */
#include "harness.h"

#define MIB (1 << 20)

static void *global;

GATE(new_cell(size_t size), lam_new(size))
GATE(new_plain(size_t size), lam_new_plain(size))
GATE(new_string(ptroff length), lam_new_string(length))
GATE(new_array(ptroff length, size_t size, int holds_pointers), lam_new_array(length, size, holds_pointers))
GATE(new_zeroed(ptroff count, size_t size, int holds_pointers), lam_new_zeroed(count, size, holds_pointers))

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
    for (ptroff n = 1; n <= from; n++) list = lam_list_prepend((void *)n, list);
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
    struct node **roots = global = new_zeroed(ROOTS, sizeof *roots, 1);
    for (ptroff number = 1; number <= 60000; number++) {
        ptroff links = 1 + (ptroff)(next_random() % (number % 200 ? number % 10 ? 6 : 100 : 5000));
        struct node *fresh = new_zeroed(1 + links, 16, 1);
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

static void every_size(void) {
    struct lam_list *strings = NULL;
    for (ptroff length = 0; length < 70000; length += 1 + length / 50) {
        struct string *s = new_string(length);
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
        struct string *s = strings->head;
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

static void untouched_stores(void) {
    global = new_zeroed(10000, sizeof(void *), 1);
    for (int round = 1; round < 20; round++) {
        lam_collect();
        store_without_touch(500 * round);
        churn(STRESSED_TEST ? 4096 : 10 * MIB);
        check_count_down(((void **)global)[500 * round], 5);
    }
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

static ptroff start_nothing(void) { return 0; }

static void stores_from_c(void) {
    static const struct lam_program with_c = {.c_stores_references = 1};
    lam_start_library(&with_c, start_nothing);
    untouched_stores();
}

/* Cards 4 GiB apart share a flag. The array's pages are never written, so it takes little memory. */
static void beyond_four_gibibytes(void) {
    void *volatile spacer = new_zeroed(4100, MIB, 0);
    global = new_zeroed(1000000, sizeof(void *), 1);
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
        memset(((struct string *)new_string(MIB))->data, 1, MIB);
        CHECK(lam_heap_size() < 24 * MIB);
    }
    check_count_down(global, 1000);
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
    static const struct lam_root roots[] = {{&global, sizeof global}, {0}};
    static const struct lam_program program = {.roots = roots};
    static const struct test_case cases[] = {
        CASE(graph),         CASE(every_size),       CASE(interior_pointers), CASE(copied_range), CASE(retained_values),
        CASE(deep_stack),    CASE(untouched_stores), CASE(stores_from_c),     CASE(stays_small),  CASE(shrinks),
        CASE(absurd_array),  CASE(exhausts_memory),  CASE(finalizers),        CASE(many_handles), CASE(cells_in_hand),
        CASE(allocates_twice), CASE(beyond_four_gibibytes), {0}};
    return run_case(&program, cases, argc, argv);
}
