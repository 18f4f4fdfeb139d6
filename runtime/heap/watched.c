/* Watched cells: those that C may store references in. C sets no cards, so every collection scans each of them.
   They are the cells that C or `Ptr::alloc` made, and the structs, objects and arrays whose types C can reach. */

static struct worklist watched;

void *lam_watch(void *cell) {
    add_work(&watched, cell);
    return cell;
}

/* One that is not marked yet is scanned if it proves to be alive. */
static void push_watched_cells(void) {
    for (size_t i = 0; i < watched.length; i++) {
        void *address = watched.items[i];
        if (!is_marked(address)) continue;
        struct cell cell = cell_at(block_at(address), (uintptr_t)address);
        push_span(cell.start, cell.size);
    }
}

static void forget_dead_watched_cells(void) {
    size_t kept = 0;
    for (size_t i = 0; i < watched.length; i++)
        if (is_marked(watched.items[i])) watched.items[kept++] = watched.items[i];
    watched.length = kept;
}
