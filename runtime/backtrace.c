/* The chain of Lam functions in the report of a failure: the frames that an exception has left, then those still live.
   Names come from the program's symbol table, and lines, where it was built with them, from `addr2line`. */
#include "backtrace.h"

#include <string.h>

#include "platform.h"

/* These bound the time that a report takes, however deep the stack. */
#define MOST_LIVE 100000
#define MOST_PLACES 512
#define MOST_INLINED 16
/* Of a long chain, only the two ends are written. */
#define FIRST_LINES 30
#define LAST_LINES 10
/* The compiler's name for a function that gets no row. */
#define NO_ROW "-"
/* Part of the path of each standard module. */
#define LIBRARY_FOLDER "<std>/"

/* ---- Noting frames ---- */

void lam_note_caller(void) {
    struct lam_noted_frame *noted = lam_thread.noted_frames;
    size_t depth = lam_thread.raising.depth;
    /* Each function that the C compiler has inlined into a frame notes that same frame. */
    if (lam_thread.raising.last_frame == __builtin_dwarf_cfa()) return;
    lam_thread.raising.last_frame = __builtin_dwarf_cfa();
    const void *address = depth < LAM_MOST_NOTED_FRAMES - 1 ? __builtin_return_address(0) : NULL;
    if (depth && noted[depth - 1].address == address) {
        noted[depth - 1].times++;
    } else {
        noted[depth].address = address;
        noted[depth].times = 1;
        lam_thread.raising.depth = depth + 1;
    }
}

/* ---- Naming addresses ---- */

struct call {
    const char *function;
    /* "file.lam:line", or empty. */
    char line[128];
};

/* An address in one of the program's functions. */
struct place {
    const void *address;
    /* In the image's file: an address within the instruction, and the function's start. */
    uintptr_t instruction, function_start;
    /* Null if the address is in no Lam function. Lam functions may still have been inlined there. */
    const char *function;
    /* Innermost first. With lines, there is one for each inlined call, and none in code that only forwards. */
    struct call calls[MOST_INLINED];
    size_t call_count;
    /* Known only with lines. */
    _Bool is_in_library;
};

static struct {
    const struct lam_program *program;
    struct lam_image image;
    _Bool is_overflow;
    struct place places[MOST_PLACES];
    size_t place_count;
} report;

static const char *after_text(const char *text) { return text + strlen(text) + 1; }

/* The Lam name for a C symbol, or null. C compilers name the parts of a function that they split `name.suffix`. */
static const char *lam_name(const char *symbol) {
    size_t length = strcspn(symbol, ".\n");
    for (const char *name = report.program->function_names; *name;) {
        const char *shown = after_text(name);
        if (strncmp(name, symbol, length) == 0 && !name[length]) return shown;
        name = after_text(shown);
    }
    return NULL;
}

/* Null for an address where no Lam function is known to be. */
static struct place *find_place(const void *address) {
    struct place *place = report.places, *end = place + report.place_count;
    while (place < end && place->address != address) place++;
    if (place == end) {
        if (report.place_count == MOST_PLACES) return NULL;
        report.place_count++;
        *place = (struct place){.address = address};
        /* An address follows its instruction, and after a call that never returns may be the next function's. But an
           overflow can also stop a function before its first instruction. */
        place->instruction = (uintptr_t)address - report.image.bias - !report.is_overflow;
        const char *symbol = lam_platform_function_at(&report.image, place->instruction, &place->function_start);
        if (report.is_overflow && place->instruction != place->function_start) place->instruction--;
        place->function = place->calls[0].function = symbol ? lam_name(symbol) : NULL;
        place->call_count = place->function != NULL;
    }
    return place->function || place->call_count ? place : NULL;
}

static void add_call(struct place *place, const char *function, const char *line) {
    if (place->call_count == MOST_INLINED) return;
    struct call *call = &place->calls[place->call_count++];
    call->function = function;
    if (snprintf(call->line, sizeof call->line, "%s", line) >= (int)sizeof call->line) *call->line = 0;
}

/* The calls of an entry in the program's table of lines, or null. */
static const char *listed_calls(const char *key) {
    for (const char *entry = report.program->lines; entry && *entry; entry++) {
        if (strcmp(entry, key) == 0) return after_text(entry);
        while (*entry) entry = after_text(entry);
    }
    return NULL;
}

/* Cuts a path from `addr2line` down to "file.lam:line". A line of C means nothing, and gives "". */
static const char *line_in(char *path) {
    char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *colon = strrchr(file, ':');
    if (!colon || colon - file < 2 || colon[1] < '1' || colon[1] > '9') return "";
    if (strncmp(colon - 2, ".c", 2) == 0 || strncmp(colon - 2, ".h", 2) == 0) return "";
    colon[1 + strspn(colon + 1, "0123456789")] = 0;
    return file;
}

/* Which copy of an inlined line a path stands for: the compiler writes "./" that many times before the file's name. */
static size_t copy_in(const char *path) {
    size_t copy = 0;
    for (const char *slash = strrchr(path, '/'); slash && slash - path >= 2 && !strncmp(slash - 2, "/.", 2); slash -= 2)
        copy++;
    return copy;
}

/* Adds the calls that a line of a C function stands for. */
static void add_calls(struct place *place, const char *symbol, const char *function, char *path) {
    static char key[8192];
    place->is_in_library |= strstr(path, LIBRARY_FOLDER) != NULL;
    const char *line = line_in(path);
    /* A function that the C compiler split and joined again seems to call itself, from no line. */
    if (!*line && place->call_count) return;
    snprintf(key, sizeof key, "%.*s %.1000s %zu", (int)strcspn(symbol, ".\n"), symbol, line, copy_in(path));
    const char *call = listed_calls(key);
    if (!call) add_call(place, function, line);
    for (; call && *call; call = after_text(after_text(call))) add_call(place, call, after_text(call));
}

/* For each address, `addr2line` writes the address and then a function and a path for each level of inlining. */
static void find_lines(void) {
    static char texts[MOST_PLACES][24], *arguments[MOST_PLACES + 4];
    static struct place *asked[MOST_PLACES];
    size_t count = 0;
    memcpy(arguments, (char *[]){"addr2line", "-afie", report.image.path}, 3 * sizeof *arguments);
    for (struct place *place = report.places; place < report.places + report.place_count; place++) {
        if (!place->function_start) continue;
        snprintf(texts[count], sizeof *texts, "%#jx", (uintmax_t)place->instruction);
        arguments[3 + count] = texts[count];
        asked[count++] = place;
    }
    arguments[3 + count] = NULL;
    FILE *answers = count ? lam_platform_read_program(arguments) : NULL;
    if (!answers) return;

    static char symbol[4096], path[8192];
    _Bool is_first = 0;
    for (size_t answered = 0; fgets(symbol, sizeof symbol, answers);) {
        if (strncmp(symbol, "0x", 2) == 0) {
            answered++;
            is_first = 1;
        } else if (fgets(path, sizeof path, answers) && answered - 1 < count) {
            const char *function = lam_name(symbol);
            if (!function) continue;
            /* These calls replace the one that the symbol table gave. */
            if (is_first) asked[answered - 1]->call_count = 0;
            is_first = 0;
            add_calls(asked[answered - 1], symbol, function, path);
        }
    }
    fclose(answers);
}

/* ---- Writing ---- */

/* A call that repeats, or with a null `call`, frames that are not known. */
struct row {
    const struct call *call;
    size_t times;
};

/* The first rows, then the latest ones in a ring. */
static struct row rows[FIRST_LINES + LAST_LINES];
static size_t row_count;

static struct row *row_at(size_t index) {
    return &rows[index < FIRST_LINES ? index : FIRST_LINES + (index - FIRST_LINES) % LAST_LINES];
}

static int same_call(const struct call *a, const struct call *b) {
    return a == b || (a && b && strcmp(a->function, b->function) == 0 && strcmp(a->line, b->line) == 0);
}

static void add_row(const struct call *call, size_t times) {
    if (call && strcmp(call->function, NO_ROW) == 0) return;
    if (row_count && same_call(row_at(row_count - 1)->call, call)) row_at(row_count - 1)->times += times;
    else *row_at(row_count++) = (struct row){call, times};
}

static void add_frame(const void *address, size_t times) {
    const struct place *place = find_place(address);
    if (!address) add_row(NULL, times);
    if (!place) return;
    /* A frame with several calls makes several rows each time, of which only the ends can be written. */
    size_t rounds = place->call_count == 1 ? 1 : times < MOST_LIVE ? times : MOST_LIVE;
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < place->call_count; i++) add_row(&place->calls[i], place->call_count == 1 ? times : 1);
}

static int is_same_function(const struct place *a, const struct place *b) {
    return b && (a->function_start == b->function_start || (a->function && a->function == b->function));
}

static void add_frames(const struct lam_raising *raising, void *const *live, size_t live_count) {
    const struct lam_noted_frame *noted = lam_thread.noted_frames;
    const void *last_left = NULL;
    if (raising && raising->code) add_frame(last_left = raising->code, 1);
    for (size_t i = 0; raising && i < raising->depth; i++) add_frame(last_left = noted[i].address, noted[i].times);

    /* The function that found the exception uncaught is the last that was noted, and also the first that is live. */
    size_t first = 0;
    while (first < live_count && !find_place(live[first])) first++;
    if (first < live_count && is_same_function(find_place(live[first]), find_place(last_left))) first++;
    for (size_t i = first; i < live_count; i++) add_frame(live[i], 1);
    if (live_count == MOST_LIVE) add_row(NULL, 1);
}

static void write_row(const struct row *row, int may_go_on) {
    if (!row->call) {
        fputs("  ...\n", stderr);
        return;
    }
    fprintf(stderr, *row->call->line ? "  in %s (%s)" : "  in %s", row->call->function, row->call->line);
    if (row->times > 1) fprintf(stderr, ", %s%zu times", may_go_on ? "at least " : "", row->times);
    fputc('\n', stderr);
}

static void write_rows(void) {
    for (size_t index = 0; index < row_count; index++) {
        if (index == FIRST_LINES && row_count > FIRST_LINES + LAST_LINES) {
            write_row(&(struct row){NULL, 1}, 0);
            index = row_count - LAST_LINES;
        }
        write_row(row_at(index), index + 1 < row_count && !row_at(index + 1)->call);
    }
}

/* Tells whether the program's functions can be named. */
static int begin_chain(const struct lam_program *program, int is_overflow) {
    if (!program || !program->function_names) return 0;
    if (!report.program && !lam_platform_open_image(program, &report.image)) return 0;
    report.program = program;
    report.place_count = row_count = 0;
    report.is_overflow = is_overflow;
    return 1;
}

void lam_backtrace_write(const struct lam_program *program, const struct lam_raising *raising) {
    if (!begin_chain(program, !raising)) return;
    static void *live[MOST_LIVE];
    size_t live_count = lam_platform_live_frames(live, MOST_LIVE);

    add_frames(raising, live, live_count);
    if (report.image.has_lines) {
        /* The first pass has found the places to ask about. */
        find_lines();
        row_count = 0;
        add_frames(raising, live, live_count);
    }
    write_rows();
}

/* ---- Races ---- */

/* Makes rows of the program's own frames. Gives the library's function that the innermost of those calls, or null. */
static const char *add_own_frames(const struct lam_program *program, void *const *trace) {
    row_count = 0;
    if (!begin_chain(program, 0)) return NULL;
    for (void *const *frame = trace; *frame; frame++) find_place(*frame);
    if (report.image.has_lines) find_lines();
    const char *called = NULL;
    for (; *trace; trace++) {
        const struct place *place = find_place(*trace);
        if (!place || !place->call_count) continue;
        if (!place->is_in_library) add_frame(*trace, 1);
        else if (!row_count) called = place->calls[place->call_count - 1].function;
    }
    return called;
}

void lam_backtrace_write_access(const struct lam_program *program, void *const *trace) {
    const char *called = add_own_frames(program, trace);
    if (called && row_count) fprintf(stderr, ", through %s", called);
    fputc('\n', stderr);
    if (!*trace) fputs("  too long ago to say where\n", stderr);
    else if (!row_count) fprintf(stderr, "  in %s\n", called ? "the library" : "C");
    write_rows();
}

void lam_backtrace_write_start(const struct lam_program *program, void *const *trace) {
    add_own_frames(program, trace);
    if (!row_count) return;
    const struct call *call = row_at(0)->call;
    fprintf(stderr, *call->line ? "  started in %s (%s)\n" : "  started in %s\n", call->function, call->line);
}
